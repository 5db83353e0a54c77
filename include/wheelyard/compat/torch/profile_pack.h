/*
 * A pack (a .book file) holds profiles that share a sorted list of symbols, in compressed blocks.
 * Opening one reads only its table of contents, and a lookup unpacks one block. The atlas is a pack
 * of many profiles; a profile that a user or a worker adds is a pack of one.
 */
#pragma once

#include "wheelyard/compat/torch/profile.h"

/* The bytes must outlive the pack. */
WyProfilePack *wy_profile_pack_parse(const void *data, size_t size, GError **error);
WyProfilePack *wy_profile_pack_open(const char *path, GError **error);
void wy_profile_pack_free(void *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProfilePack, wy_profile_pack_free)

/* Whether every block unpacks. A lookup takes one that does not for empty. */
bool wy_profile_pack_is_sound(WyProfilePack *pack);

const GPtrArray *wy_profile_pack_profiles(const WyProfilePack *pack);

/* Writes the builders as one pack. `best_compression` is slow, and suits the atlas. */
bool wy_profile_pack_write(const char *path, const GPtrArray *builders, bool best_compression,
                           GError **error);

/* A copy of a profile with its exports, to be written into another pack. */
WyProfileBuilder *wy_profile_pack_extract(const WyProfile *profile);

/* Whether one of the profile's libraries exports the symbol: any, or one whose `among` is set. */
bool wy_profile_exports(const WyProfile *profile, const char *symbol, const bool *among);

/* The profile's exports that start with `prefix`, sorted. */
GPtrArray *wy_profile_exports_from(const WyProfile *profile, const char *prefix);
