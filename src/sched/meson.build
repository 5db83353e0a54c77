server_sources += files(
  'sched.c',
)
