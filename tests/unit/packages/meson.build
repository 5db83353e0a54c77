unit_tests += {
  'expansion': files('expansion.c'),
  'kept': files('kept.c'),
  'reach': files('reach.c'),
  'redist': files('redist.c'),
  'settings': files('settings.c'),
}
