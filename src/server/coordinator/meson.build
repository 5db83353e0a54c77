server_sources += files(
  'compile_cache.c',
  'config.c',
  'coordinator.c',
  'decisions.c',
  'listeners.c',
  'local_attempts.c',
  'pools.c',
  'state.c',
  'uploads.c',
  'workers.c',
)
