unit_tests += {
  'placement': files('placement.c'),
  'simulation': files('simulation.c', 'world.c', 'referee.c'),
  'tls': files('tls.c'),
}
