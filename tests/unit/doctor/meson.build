unit_tests += {
  'failure': files('failure.c'),
  'paste': files('paste.c'),
}
