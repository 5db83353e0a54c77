embedded_files += files(
  'assertions.yaml',
  'atlas.book',
  'cuda.yaml',
  'doctor-causes.yaml',
  'doctor-facts.yaml',
  'doctor-rules.yaml',
  'driver-calls.yaml',
  'gpus.yaml',
  'sources.yaml',
  'system.yaml',
  'torch.yaml',
)
cli_sources += configure_file(input: '../src/cli/user/data_url.c.in', output: 'data_url.c',
  configuration: {'URL': get_option('data_url')})
