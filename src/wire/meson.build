core_sources += files(
  'address.c',
  'frame.c',
  'http.c',
  'link.c',
  'offer.c',
  'order.c',
  'tls.c',
  'token.c',
)
