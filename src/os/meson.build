core_sources += files(
  'child.c',
  'command.c',
  'environment.c',
  'signals.c',
  'system.c',
  'tree.c',
  'tree_unpack.c',
)
posix_sources += files(
  'bundle_posix.c',
  'file_posix.c',
  'process_posix.c',
  'script_posix.c',
  'socket_posix.c',
  'system_posix.c',
  'usage_posix.c',
)
win32_sources += files(
  'bundle_win32.c',
  'file_win32.c',
  'process_win32.c',
  'script_win32.c',
  'socket_win32.c',
  'system_win32.c',
  'usage_win32.c',
)
if is_windows
  core_libraries += cc.find_library('iphlpapi')
endif
