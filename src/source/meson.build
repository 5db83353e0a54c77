server_sources += files(
  'registry.c',
)
