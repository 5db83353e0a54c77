server_sources += files(
  'access.c',
  'api.c',
  'catalog.c',
  'channels.c',
  'farm.c',
  'monitoring.c',
  'pages.c',
  'publishing.c',
  'releases.c',
  'reply.c',
  'server.c',
  'status.c',
)
