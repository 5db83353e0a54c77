core_sources += files(
  'bitcode.c',
  'cicc.c',
  'compile.c',
  'dependencies.c',
  'dry_run.c',
  'module_id.c',
  'ptx_names.c',
  'runner.c',
)
