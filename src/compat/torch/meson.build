core_sources += files(
  'installed.c',
  'profile.c',
  'profile_pack.c',
  'profile_pack_write.c',
  'profile_set.c',
)
