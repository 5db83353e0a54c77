server_sources += files(
  'folder.c',
  'git.c',
  'mirror.c',
  'registry.c',
  'snapshot.c',
)
