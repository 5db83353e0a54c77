server_sources += files(
  'coverage.c',
  'delivery.c',
  'evidence.c',
  'folder.c',
  'github.c',
  'parcel.c',
  'publisher.c',
  'request.c',
  's3.c',
  'site.c',
  'target.c',
  'upload.c',
)
