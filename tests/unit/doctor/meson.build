unit_tests += {
  'failure': files('failure.c'),
  'flags': files('flags.c'),
  'paste': files('paste.c'),
}
