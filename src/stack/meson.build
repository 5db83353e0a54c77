core_sources += files(
  'cuda.c',
  'gpu.c',
  'libraries.c',
  'marker.c',
  'paste.c',
  'paste_clean.c',
  'paste_rules.c',
  'paste_search.c',
  'probe.c',
  'releases.c',
  'stack.c',
  'target.c',
)
