unit_tests += {
  'protocols': files('protocols.c'),
  'secrets': files('secrets.c'),
}
