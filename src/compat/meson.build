core_sources += files(
  'audit.c',
  'cause.c',
  'device.c',
  'failure.c',
  'linking.c',
  'scope.c',
  'verdict.c',
)
