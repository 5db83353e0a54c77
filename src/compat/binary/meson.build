core_sources += files(
  'assertions.c',
  'binary.c',
  'cursor.c',
  'elf.c',
  'export_table.c',
  'fatbin.c',
  'pe.c',
  'read.c',
  'stub.c',
  'symbol.c',
)
