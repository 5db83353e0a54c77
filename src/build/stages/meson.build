core_sources += files(
  'build.c',
  'smoke.c',
  'smoke_windows.c',
)
server_sources += files(
  'snapshot.c',
  'stages.c',
)
