server_sources += files(
  'api.c',
  'catalog.c',
  'channels.c',
  'pages.c',
  'publishing.c',
  'releases.c',
  'reply.c',
  'server.c',
)
