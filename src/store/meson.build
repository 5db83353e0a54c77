server_sources += files(
  'catalog.c',
  'db.c',
  'demand.c',
  'jobs.c',
  'overview.c',
  'pipeline.c',
  'publication.c',
  'releases.c',
  'route.c',
  'store.c',
  'submit.c',
  'targets.c',
)
embedded_files += files(
  'catalog.sql',
  'jobs.sql',
  'overview.sql',
  'publication.sql',
  'releases.sql',
  'store.sql',
  'targets.sql',
)
