server_sources += files(
  'cache_group.c',
  'job.c',
  'placement.c',
  'queue.c',
  'scheduler.c',
  'state.c',
)
