/*
 * A book is a file of profiles that share one sorted list of symbols, compressed in small blocks.
 * Opening one reads only its table of contents, and a lookup unpacks one block. The atlas is a book
 * of many profiles; a profile that a user or a worker adds is a book of one.
 */
#pragma once

#include "wheelyard/compat/torch/profile.h"

/* The bytes must outlive the book. */
WyProfilePack *wy_profile_pack_parse(const void *data, size_t size, GError **error);
WyProfilePack *wy_profile_pack_open(const char *path, GError **error);
void wy_profile_pack_free(void *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProfilePack, wy_profile_pack_free)

const GPtrArray *wy_profile_pack_profiles(const WyProfilePack *pack);

/* Writes the drafts as one book. A book that is written once and shipped is worth `tight`. */
bool wy_profile_pack_write(const char *path, const GPtrArray *drafts, bool tight, GError **error);

/* A copy of a profile with its exports, to be written into another book. */
WyProfileBuilder *wy_profile_pack_extract(const WyProfile *profile);

/* Whether one of the profile's libraries exports the symbol: any, or one whose `among` is set. */
bool wy_profile_exports(const WyProfile *profile, const char *symbol, const bool *among);

/* The profile's exports that start with `prefix`, sorted. */
GPtrArray *wy_profile_exports_from(const WyProfile *profile, const char *prefix);
