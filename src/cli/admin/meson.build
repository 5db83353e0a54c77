admin_sources += files(
  'build.c',
  'children.c',
  'client_state.c',
  'export.c',
  'import.c',
  'maintenance.c',
  'promote_yank.c',
  'publish.c',
  'serve.c',
  'shell.c',
  'token.c',
  'workers.c',
)
