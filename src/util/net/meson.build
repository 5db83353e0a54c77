core_sources += files(
  'address.c',
  'http.c',
  'tls.c',
  'token.c',
)
