server_sources += files(
  'coordinator.c',
  'decisions.c',
  'peers.c',
  'stages.c',
  'tasks.c',
  'uploads.c',
)
