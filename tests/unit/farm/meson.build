unit_tests += {
  'mirror': files('mirror.c'),
  'placement': files('placement.c'),
  'simulation': files('simulation.c', 'world.c', 'referee.c'),
  'tls': files('tls.c'),
}
