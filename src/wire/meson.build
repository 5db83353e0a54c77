core_sources += files(
  'address.c',
  'frame.c',
  'http.c',
  'link.c',
  'order.c',
)
