core_sources += files(
  'init.c',
  'matrix.c',
  'plan.c',
  'recipe.c',
  'rule.c',
  'variant.c',
)
embedded_files += files(
  'init.yaml',
)
