cli_sources += files(
  'check.c',
  'doctor.c',
  'inspect.c',
  'install.c',
  'torch.c',
  'torch_add.c',
  'torch_diff.c',
  'which.c',
)
