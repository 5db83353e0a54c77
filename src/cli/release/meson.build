cli_sources += files(
  'cancel_retry.c',
  'commands.c',
  'conclusion.c',
  'grid.c',
  'init.c',
  'logs.c',
  'plan.c',
  'progress.c',
  'release.c',
  'status.c',
  'submit.c',
  'targets.c',
)
