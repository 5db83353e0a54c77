core_sources += files(
  'attempt.c',
  'cache.c',
  'saved_workspace.c',
  'stage_context.c',
  'supervisor.c',
  'variables.c',
  'worker_config.c',
)
