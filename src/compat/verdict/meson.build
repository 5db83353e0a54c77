core_sources += files(
  'audit.c',
  'cause.c',
  'device.c',
  'judge.c',
  'linking.c',
  'optional.c',
  'provider.c',
  'scope.c',
  'sibling.c',
  'torch_abi.c',
  'verdict.c',
)
