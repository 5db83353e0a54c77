core_sources += files(
  'embedded.c',
  'error.c',
  'file.c',
  'hash.c',
  'json.c',
  'list.c',
  'log.c',
  'record.c',
  'text.c',
  'version.c',
  'yaml_parse.c',
  'yaml_read.c',
)
