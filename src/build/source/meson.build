core_sources += files(
  'folder.c',
  'refs.c',
  'registry.c',
  'revision.c',
)
server_sources += files(
  'clone.c',
  'git.c',
  'mirror.c',
)
client_sources += files(
  'no_git.c',
)
cli_sources += files(
  'argument.c',
  'infer.c',
  'torch_index.c',
  'upstream.c',
)
