unit_tests += {
  'mirror': files('mirror.c'),
  'msvc': files('msvc.c'),
  'redist': files('redist.c'),
  'saved_workspace': files('saved_workspace.c'),
  'supervisor': files('supervisor.c'),
}
