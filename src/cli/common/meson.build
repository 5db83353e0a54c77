cli_sources += files(
  'cli.c',
  'client.c',
  'dispatch.c',
  'local.c',
  'print.c',
  'stack.c',
)
