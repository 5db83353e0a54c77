core_sources += files(
  'environment.c',
  'install.c',
  'installed.c',
  'undo.c',
)
