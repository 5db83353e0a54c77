cli_sources += files(
  'check.c',
  'commands.c',
  'doctor.c',
  'inspect.c',
  'install.c',
  'torch.c',
  'torch_add.c',
  'torch_diff.c',
  'torch_list.c',
  'update.c',
  'which.c',
)
