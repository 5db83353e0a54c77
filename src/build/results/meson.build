core_sources += files(
  'ccache_remote.c',
  'entry.c',
  'farm_cache.c',
  'folder.c',
  'pipe.c',
  'relay.c',
  'store.c',
)
