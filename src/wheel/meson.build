core_sources += files(
  'archive.c',
  'archive_write.c',
  'dist_info.c',
  'manifest.c',
  'name.c',
  'needs.c',
  'reach.c',
  'stamp.c',
  'torch.c',
)
