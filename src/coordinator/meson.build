server_sources += files(
  'config.c',
  'coordinator.c',
  'decisions.c',
  'doors.c',
  'peers.c',
  'pools.c',
  'stages.c',
  'tasks.c',
  'uploads.c',
)
