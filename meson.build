project('wheelyard', ['c', 'cpp'],
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWY_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72',
  '-DOPENSSL_API_COMPAT=10101',
  is_windows ? ['-DWIN32_LEAN_AND_MEAN', '-D_WIN32_WINNT=0x0A00'] : [],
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
  dependency('tomlplusplus', include_type: 'system'),
  dependency('yaml-0.1'),
  cc.find_library('iberty'),
]

# A folder uses only those before it. The core needs none of the server's libraries.
core_sources = []
posix_sources = []
win32_sources = []
server_sources = []
worker_sources = []
cli_sources = []
client_sources = []
admin_sources = []
embedded_files = []
foreach folder : [
  'util/base', 'util/formats', 'util/os', 'util/net',
  'compat/binary', 'compat/stack', 'compat/paste', 'compat/torch', 'compat/wheel',
  'compat/verdict', 'compat/provenance', 'compat/sources', 'compat/resolver', 'compat/site',
  'compat/doctor', 'compat/install',
  'matrix',
  'protocol',
  'build/runner', 'build/results', 'build/nvcc', 'build/launcher', 'build/source',
  'build/toolchain', 'build/stages',
  'worker',
  'server/scheduler', 'server/db', 'server/maintenance', 'server/pipeline', 'server/catalog',
  'server/projects', 'server/recipes', 'server/web', 'server/publish', 'server/alerts',
  'server/api', 'server/http', 'server/pools', 'server/coordinator',
  'cli/common', 'cli/user', 'cli/release', 'cli/farm', 'cli/admin', 'cli',
]
  subdir('src' / folder)
  if folder == 'compat/verdict'
    subdir('data')
    verdict_inputs = core_sources + embedded_files
  endif
endforeach
subdir('schema')
subdir('workers')

python = find_program('python3')
embedded = custom_target('embedded',
  input: embedded_files,
  output: 'embedded_files.c',
  command: [python, files('src/util/base/embed.py'), '@OUTPUT@', meson.current_source_dir(), '@INPUT@'])
rules_id = custom_target('rules-id',
  input: verdict_inputs,
  output: 'rules_id.c',
  command: [python, files('src/util/base/rules_id.py'), '@OUTPUT@', '@INPUT@'])

# The data is most of the core, so the Linux wheel has it once for both programs.
shares_core = get_option('wheel') and not is_windows
core = declare_dependency(
  link_with: build_target('wheelyard-core', core_sources, embedded, rules_id,
    is_windows ? win32_sources : posix_sources,
    target_type: shares_core ? 'shared_library' : 'static_library',
    install: shares_core, install_dir: get_option('datadir') / 'libexec/wheelyard/lib',
    include_directories: headers, dependencies: core_libraries),
  sources: is_windows ? import('windows').compile_resources('src/util/os/win32/program.rc',
    depend_files: 'src/util/os/win32/program.manifest', include_directories: 'src/util/os/win32') : [],
  include_directories: headers,
  dependencies: core_libraries)

run_path = shares_core ? '$ORIGIN/../libexec/wheelyard/lib' : ''
worker = executable('wheelyard-worker', worker_sources, dependencies: core, install: true,
  install_rpath: run_path)

# Windows has only the client. Linux links it too, which shows at once when it needs the server.
executable(is_windows ? 'wheelyard' : 'wheelyard-client', cli_sources, client_sources,
  dependencies: core, install: is_windows)
if is_windows
  subdir_done()
endif

server_libraries = [
  dependency('libgit2', version: '>=1.1'),
  dependency('libmicrohttpd'),
  dependency('sqlite3', version: '>=3.37'),
]
server = declare_dependency(
  link_with: static_library('wheelyard-server', server_sources,
    dependencies: [core, server_libraries]),
  dependencies: [core, server_libraries])

wheelyard = executable('wheelyard', cli_sources, admin_sources,
  dependencies: server, install: true, install_rpath: run_path)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
