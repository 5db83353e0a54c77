# What `meson install` puts beside the programs. Their tables, the atlas, the pages and the
# scripts that run in environments are inside them.
# In a wheel, datadir stands for the whole prefix.
shared = get_option('datadir') / (get_option('wheel') ? 'share/wheelyard' : 'wheelyard')
install_data('../workers/coordinator.yaml', '../workers/worker.yaml',
  install_dir: shared / 'workers')
install_data('../schema/coordinator.schema.json', '../schema/matrix.schema.json',
  '../schema/worker.schema.json', '../schema/openapi.yaml',
  install_dir: shared / 'schema')
install_subdir('../matrices', install_dir: shared)
if get_option('wheel')
  assert(import('fs').read('../pyproject.toml').contains('version = "@0@"'.format(meson.project_version())),
    'pyproject.toml and meson.build name different versions')
  subdir_done()
endif

manual = get_option('datadir') / 'doc/wheelyard'

# Each is a template that is filled in from the programs' own --help.
foreach name, place : {
  'wheelyard.1': [get_option('mandir') / 'man1', 'wheelyard.1'],
  'wheelyard-worker.1': [get_option('mandir') / 'man1', 'wheelyard-worker.1'],
  'completion.bash': [get_option('datadir') / 'bash-completion/completions', 'wheelyard'],
  'completion.zsh': [get_option('zsh_completions'), '_wheelyard'],
}
  custom_target(place[1],
    input: name + '.in',
    output: place[1],
    command: [python, files('from_help.py'), '@INPUT@', wheelyard, worker],
    capture: true,
    install: true,
    install_dir: place[0],
    install_mode: 'rw-r--r--')
endforeach
install_symlink('wheelyard-worker', pointing_to: 'wheelyard',
  install_dir: get_option('datadir') / 'bash-completion/completions')

install_data('../workers/wheelyard.service', '../workers/wheelyard-worker.service',
  install_dir: 'lib/systemd/system')
install_data('sysusers.conf', rename: 'wheelyard.conf', install_dir: 'lib/sysusers.d')

install_data('../README.md', '../CHANGELOG.md', '../CONTRIBUTING.md', '../LICENSE', '../NOTICE',
  install_dir: manual)
install_subdir('../docs', install_dir: manual)

if get_option('uv') != ''
  install_data(get_option('uv'), rename: 'uv', install_dir: 'libexec/wheelyard',
    install_mode: 'rwxr-xr-x')
endif
