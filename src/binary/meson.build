core_sources += files(
  'binary.c',
  'cursor.c',
  'elf.c',
  'fatbin.c',
  'pe.c',
  'stub.c',
  'symbol.c',
)
