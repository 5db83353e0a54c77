server_sources += files(
  'backup.c',
  'gc.c',
  'staging.c',
)
embedded_files += files(
  'backup.sql',
  'gc.sql',
)
