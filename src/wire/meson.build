core_sources += files(
  'address.c',
  'frame.c',
  'http.c',
  'link.c',
  'offer.c',
  'order.c',
  'secrets.c',
  'tls.c',
  'token.c',
)
