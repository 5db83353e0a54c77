core_sources += files(
  'build_config.c',
  'cuda.c',
  'gpu.c',
  'libraries.c',
  'marker.c',
  'probe.c',
  'stack.c',
  'toolchain.c',
  'torch_versions.c',
)
