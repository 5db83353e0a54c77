core_sources += files(
  'build_config.c',
  'cuda.c',
  'data.c',
  'data_bundle.c',
  'gpu.c',
  'libraries.c',
  'marker.c',
  'probe.c',
  'stack.c',
  'toolchain.c',
  'torch_versions.c',
)
