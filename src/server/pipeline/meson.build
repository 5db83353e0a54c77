server_sources += files(
  'build_reuse.c',
  'cell_state.c',
  'dependencies.c',
  'dispatch.c',
  'narrowing.c',
  'pipeline.c',
  'precedence.c',
  'publication.c',
  'requirements.c',
  'submit.c',
  'transitions.c',
  'waits.c',
  'waking.c',
)
embedded_files += files(
  'sql/build_reuse.sql',
  'sql/cell_state.sql',
  'sql/dependencies.sql',
  'sql/narrowing.sql',
  'sql/precedence.sql',
  'sql/publication.sql',
  'sql/waits.sql',
)
