core_sources += files(
  'download.c',
  'github.c',
  'label.c',
  'listing.c',
  'page.c',
  'progress.c',
  'remote.c',
  'search.c',
  'shortlist.c',
  'table.c',
  'user_index.c',
)
