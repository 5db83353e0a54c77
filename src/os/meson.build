core_sources += files(
  'child.c',
  'command.c',
  'signals.c',
  'system.c',
  'tree.c',
)
posix_sources += files(
  'process_posix.c',
  'script_posix.c',
  'system_posix.c',
)
