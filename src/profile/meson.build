core_sources += files(
  'book.c',
  'book_write.c',
  'installed.c',
  'profile.c',
  'shelf.c',
)
