server_sources += files(
  'api.c',
  'catalog.c',
  'channels.c',
  'releases.c',
  'reply.c',
  'server.c',
)
