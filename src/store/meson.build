server_sources += files(
  'catalog.c',
  'db.c',
  'pipeline.c',
  'releases.c',
  'route.c',
  'store.c',
  'submit.c',
)
