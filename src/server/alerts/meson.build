server_sources += files(
  'alerter.c',
  'events.c',
  'queue.c',
  'request.c',
  'settings.c',
)
embedded_files += files(
  'events.sql',
  'queue.sql',
)
