embedded_files += files(
  'atlas.book',
  'cuda.yaml',
  'driver-calls.yaml',
  'gpus.yaml',
  'signatures.yaml',
  'system.yaml',
  'torch.yaml',
)
