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
core_sources += files('../src/compat/stack/data.c', '../src/compat/stack/data_bundle.c')
