server_sources += files(
  'cache_group.c',
  'claims.c',
  'helper.c',
  'idle_workers.c',
  'job.c',
  'placement.c',
  'queue.c',
  'scheduler.c',
  'sharing.c',
  'state.c',
)
