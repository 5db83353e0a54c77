server_sources += files(
  'failures.c',
  'settings.c',
  'status.c',
)
embedded_files += files(
  'settings.sql',
  'status.sql',
)
