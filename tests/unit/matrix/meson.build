unit_tests += {
  'expansion': files('expansion.c'),
  'settings': files('settings.c'),
}
