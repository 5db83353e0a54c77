server_sources += files(
  'cached_verdicts.c',
  'import.c',
  'import_cells.c',
  'simple.c',
)
embedded_files += files(
  'simple.html',
)
