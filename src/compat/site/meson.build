core_sources += files(
  'catalog.c',
  'files.c',
  'format.c',
  'profiles.c',
  'site.c',
)
