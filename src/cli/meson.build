admin_sources += files(
  'groups.c',
)
cli_sources += files(
  'commands.c',
  'main.c',
)
client_sources += files(
  'client_program.c',
)
