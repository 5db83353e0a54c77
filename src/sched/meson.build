server_sources += files(
  'entry.c',
  'family.c',
  'placement.c',
  'sched.c',
)
