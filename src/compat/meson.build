core_sources += files(
  'audit.c',
  'cause.c',
  'checkup.c',
  'device.c',
  'diagnosis.c',
  'failure.c',
  'infer.c',
  'infer_symbol.c',
  'linking.c',
  'scope.c',
  'signature.c',
  'verdict.c',
)
