core_sources += files(
  'entry.c',
  'folder.c',
  'store.c',
)
