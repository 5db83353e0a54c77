server_sources += files(
  'cache_group.c',
  'entry.c',
  'placement.c',
  'scheduler.c',
)
