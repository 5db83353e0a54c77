core_sources += files(
  'folder.c',
  'registry.c',
)
server_sources += files(
  'git.c',
  'mirror.c',
)
