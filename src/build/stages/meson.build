core_sources += files(
  'build.c',
  'smoke.c',
  'smoke_windows.c',
)
server_sources += files(
  'audit.c',
  'snapshot.c',
  'stamp.c',
)
