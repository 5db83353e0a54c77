core_sources += files(
  'active_attempts.c',
  'agent.c',
  'attempt_child.c',
  'check.c',
  'container.c',
  'detect.c',
  'gc.c',
  'run.c',
  'workspace.c',
)
worker_sources += files(
  'deadline.c',
  'main.c',
)
