unit_tests += {
  'text': files('text.c'),
  'tls': files('tls.c'),
  'version': files('version.c'),
  'version_properties': files('version_properties.c'),
}
