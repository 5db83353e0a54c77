core_sources += files(
  'matrix.c',
  'recipe.c',
  'rule.c',
)
