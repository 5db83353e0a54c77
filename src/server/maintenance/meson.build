server_sources += files(
  'backup.c',
  'compact.c',
  'gc.c',
  'staging.c',
)
embedded_files += files(
  'backup.sql',
  'compact.sql',
  'gc.sql',
)
