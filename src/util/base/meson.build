core_sources += files(
  'embedded.c',
  'error.c',
  'file.c',
  'hash.c',
  'list.c',
  'log.c',
  'text.c',
  'text_file.c',
)
