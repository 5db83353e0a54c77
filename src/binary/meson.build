core_sources += files(
  'binary.c',
  'cursor.c',
  'elf.c',
  'fatbin.c',
  'pe.c',
  'symbol.c',
)
