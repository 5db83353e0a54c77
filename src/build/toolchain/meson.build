core_sources += files(
  'conda.c',
  'driver_stub.c',
  'gcc.c',
  'host.c',
  'msvc.c',
  'redist.c',
  'repair.c',
  'toolkit.c',
  'toolkit_index.c',
  'torch_check.c',
  'uv.c',
  'venv.c',
)
