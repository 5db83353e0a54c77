unit_tests += {
  'msvc': files('msvc.c'),
}
