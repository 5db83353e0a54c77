server_sources += files(
  'cache_group.c',
  'job.c',
  'placement.c',
  'scheduler.c',
)
