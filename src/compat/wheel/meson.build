core_sources += files(
  'abi_range.c',
  'archive.c',
  'archive_remote.c',
  'archive_write.c',
  'dist_info.c',
  'manifest.c',
  'name.c',
  'needs.c',
  'sink_thread.c',
  'stamp.c',
  'torch_profile.c',
)
