core_sources += files(
  'extends.c',
  'fixed.c',
  'folder.c',
  'grid.c',
  'init/choice.c',
  'init/imports.c',
  'init/init.c',
  'init/project.c',
  'init/scan.c',
  'init/settings.c',
  'matrix.c',
  'order.c',
  'plan.c',
  'recipe.c',
  'rule.c',
  'variant.c',
)
embedded_files += files(
  'init/modules.yaml',
)
