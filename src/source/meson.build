server_sources += files(
  'git.c',
  'mirror.c',
  'registry.c',
  'snapshot.c',
)
