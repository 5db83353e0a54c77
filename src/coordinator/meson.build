server_sources += files(
  'config.c',
  'coordinator.c',
  'decisions.c',
  'peers.c',
  'stages.c',
  'tasks.c',
  'uploads.c',
)
