embedded_files += files(
  'assertions.yaml',
  'atlas.book',
  'cuda.yaml',
  'driver-calls.yaml',
  'gpus.yaml',
  'signatures.yaml',
  'system.yaml',
  'torch.yaml',
)
