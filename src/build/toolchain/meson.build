core_sources += files(
  'compiler.c',
  'conda.c',
  'driver_stub.c',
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
