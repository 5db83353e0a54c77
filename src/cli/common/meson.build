cli_sources += files(
  'cli.c',
  'client.c',
  'stack.c',
)
