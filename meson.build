project('wheelyard', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWY_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72',
  '-DOPENSSL_API_COMPAT=10101',
  cc.get_supported_arguments(
    '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla',
    '-Wno-unused-parameter', '-Wno-missing-field-initializers'),
  language: 'c')

headers = include_directories('include')

core_libraries = [
  dependency('glib-2.0', version: '>=2.72', include_type: 'system'),
  dependency('jansson'),
  dependency('libcrypto'),
  dependency('libarchive'),
  dependency('libcurl', version: '>=7.81'),
  dependency('libisal'),
  dependency('libssl'),
  dependency('libuv', version: '>=1.43'),
  dependency('libzip'),
  dependency('libzstd'),
  dependency('yaml-0.1'),
  cc.find_library('iberty'),
]
server_libraries = [
  dependency('libgit2', version: '>=1.1'),
  dependency('libmicrohttpd'),
  dependency('sqlite3', version: '>=3.37'),
]

# A folder uses only those before it. The core needs none of the server's libraries.
core_sources = []
posix_sources = []
win32_sources = []
server_sources = []
cli_sources = []
embedded_files = []
foreach folder : ['base', 'os', 'binary', 'stack', 'profile', 'wheel', 'compat', 'matrix', 'wire',
                  'worker', 'source', 'sched', 'store', 'index', 'web', 'publish', 'http',
                  'coordinator', 'cli']
  subdir('src' / folder)
endforeach
subdir('data')
subdir('schema')
subdir('workers')

embedded = custom_target('embedded',
  input: embedded_files,
  output: 'embedded_files.c',
  command: [find_program('python3'), files('src/base/embed.py'), '@OUTPUT@',
            meson.current_source_dir(), '@INPUT@'])

core = declare_dependency(
  link_with: static_library('wheelyard-core', core_sources, posix_sources, embedded,
    include_directories: headers, dependencies: core_libraries),
  include_directories: headers,
  dependencies: core_libraries)
server = declare_dependency(
  link_with: static_library('wheelyard-server', server_sources,
    dependencies: [core, server_libraries]),
  dependencies: [core, server_libraries])

wheelyard = executable('wheelyard', cli_sources, dependencies: server, install: true)

worker = executable('wheelyard-worker', worker_main, dependencies: core, install: true)

subdir('tests')
