cli_sources = files(
  'check.c',
  'cli.c',
  'inspect.c',
  'main.c',
  'stack.c',
  'torch.c',
  'torch_add.c',
  'torch_diff.c',
)
subdir('doctor')
