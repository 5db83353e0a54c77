unit_tests += {
  'launcher': files('launcher.c'),
  'mirror': files('mirror.c'),
  'msvc': files('msvc.c'),
  'redist': files('redist.c'),
  'results': files('results.c'),
  'saved_workspace': files('saved_workspace.c'),
  'supervisor': files('supervisor.c'),
}

# The Python tests reach the launcher through this, without the seconds that a build takes.
executable('launcher_stage', 'launcher_stage.c', dependencies: core)
executable('nvcc_steps', 'nvcc_steps.c', dependencies: core)
