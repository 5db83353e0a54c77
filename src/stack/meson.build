core_sources += files(
  'cuda.c',
  'gpu.c',
  'libraries.c',
  'probe.c',
  'releases.c',
  'stack.c',
  'target.c',
)
