server_sources += files(
  'compare.c',
  'cost.c',
  'history.c',
  'inputs.c',
  'schedule.c',
  'sync.c',
)
embedded_files += files(
  'recipes.sql',
)
