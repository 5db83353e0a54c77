core_sources += files(
  'json.c',
  'record.c',
  'toml.cpp',
  'version.c',
  'yaml_parse.c',
  'yaml_read.c',
)
