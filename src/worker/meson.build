core_sources += files(
  'active_attempts.c',
  'agent.c',
  'check.c',
  'container.c',
  'detect.c',
  'gc.c',
  'run.c',
  'workspace.c',
)
worker_sources += files(
  'main.c',
)
