core_sources += files(
  'clean.c',
  'paste.c',
  'rules.c',
  'search.c',
)
