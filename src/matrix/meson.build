core_sources += files(
  'choice.c',
  'imports.c',
  'init.c',
  'matrix.c',
  'plan.c',
  'project.c',
  'recipe.c',
  'rule.c',
  'scan.c',
  'settings.c',
  'variant.c',
)
embedded_files += files(
  'modules.yaml',
)
