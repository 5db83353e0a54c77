server_sources += files(
  'cached_verdicts.c',
  'import.c',
  'simple.c',
)
embedded_files += files(
  'simple.html',
)
