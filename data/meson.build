embedded_files += files(
  'assertions.yaml',
  'atlas.book',
  'cuda.yaml',
  'driver-calls.yaml',
  'gpus.yaml',
  'signatures.yaml',
  'sources.yaml',
  'system.yaml',
  'torch.yaml',
)
cli_sources += configure_file(input: '../src/cli/user/data_url.c.in', output: 'data_url.c',
  configuration: {'URL': get_option('data_url')})
core_sources += files('../src/compat/stack/data.c', '../src/compat/stack/data_bundle.c')
