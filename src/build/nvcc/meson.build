core_sources += files(
  'bitcode.c',
  'cicc.c',
  'compile.c',
  'dependencies.c',
  'dry_run.c',
  'line_markers.c',
  'module_id.c',
  'ptx_names.c',
  'runner.c',
)
