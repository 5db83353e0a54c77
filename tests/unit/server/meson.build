unit_tests += {
  'cell_state': files('cell_state.c'),
  'placement': files('placement.c'),
  'publication': files('publication.c'),
  'scheduler': files('scheduler.c'),
  'simulation': files('simulation.c', 'world.c', 'referee.c'),
  'store': files('store.c'),
}
