server_sources += files(
  'api.c',
  'catalog.c',
  'channels.c',
  'farm.c',
  'monitoring.c',
  'pages.c',
  'publishing.c',
  'releases.c',
)
