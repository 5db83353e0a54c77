unit_tests += {
  'reach': files('reach.c'),
  'redist': files('redist.c'),
}
