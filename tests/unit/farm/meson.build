unit_tests += {
  'mirror': files('mirror.c'),
  'placement': files('placement.c'),
  'secrets': files('secrets.c'),
  'simulation': files('simulation.c', 'world.c', 'referee.c'),
  'tls': files('tls.c'),
}
