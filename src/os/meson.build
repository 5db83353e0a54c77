core_sources += files(
  'child.c',
  'command.c',
  'process_posix.c',
  'signals.c',
  'system.c',
  'system_posix.c',
  'tree.c',
)
