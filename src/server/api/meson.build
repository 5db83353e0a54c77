server_sources += files(
  'api.c',
  'call.c',
  'catalog.c',
  'channels.c',
  'farm.c',
  'monitoring.c',
  'pages.c',
  'projects.c',
  'publishing.c',
  'releases.c',
  'scope.c',
)
