core_sources += files(
  'matrix.c',
  'plan.c',
  'recipe.c',
  'rule.c',
  'starter.c',
  'variant.c',
)
embedded_files += files(
  'starter.yaml',
)
