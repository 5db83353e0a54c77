core_sources += files(
  'key.c',
  'known_keys.c',
  'link_map.c',
  'sbom.c',
  'statement.c',
)
