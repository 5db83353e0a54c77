core_sources += files(
  'backend.c',
  'build.c',
  'build_causes.c',
  'build_profile.c',
  'build_python.c',
  'build_variables.c',
  'help.c',
  'preflight.c',
  'smoke.c',
  'smoke_windows.c',
)
server_sources += files(
  'audit.c',
  'snapshot.c',
  'stamp.c',
)
