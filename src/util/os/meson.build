core_sources += files(
  'blobs.c',
  'child.c',
  'command.c',
  'environment.c',
  'signals.c',
  'system.c',
  'tree.c',
  'tree_unpack.c',
)
posix_sources += files(
  'posix/authorities.c',
  'posix/bundle.c',
  'posix/file.c',
  'posix/process.c',
  'posix/script.c',
  'posix/socket.c',
  'posix/system.c',
  'posix/usage.c',
  'posix/variables.c',
)
win32_sources += files(
  'win32/authorities.c',
  'win32/bundle.c',
  'win32/file.c',
  'win32/process.c',
  'win32/script.c',
  'win32/socket.c',
  'win32/system.c',
  'win32/usage.c',
  'win32/variables.c',
)
if is_windows
  core_libraries += cc.find_library('iphlpapi')
endif
