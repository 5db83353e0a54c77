/* Every profile at hand: the atlas inside the program, and the packs in a folder. */
#pragma once

#include "wheelyard/compat/stack/stack.h"
#include "wheelyard/compat/torch/profile_pack.h"

#define WY_ATLAS_FILE "atlas.book"

/* Whether these bytes could serve as the atlas. It unpacks all of them. */
bool wy_atlas_check(const void *data, size_t size, GError **error);

/* The atlas's torch builds: Linux, Linux on aarch64, then Windows, each from the oldest. */
const GPtrArray *wy_atlas_profiles(void);
/* The exports of glibc, libstdc++ and their like; NULL if the atlas lacks them. */
const WyProfile *wy_atlas_system(void);
/* Whether a torch in the atlas exports the symbol: on this OS, or on any if `os` is NULL. */
bool wy_atlas_exports(const char *symbol, const char *os);

typedef struct WyProfileSet WyProfileSet;

/* The folder need not exist, and may be NULL. A damaged pack in it is passed over. */
WyProfileSet *wy_profile_set_open(const char *folder);
void wy_profile_set_free(WyProfileSet *profile_set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProfileSet, wy_profile_set_free)

/* The atlas's profiles, then the folder's, including any that have just appeared there. */
const GPtrArray *wy_profile_set_profiles(WyProfileSet *profile_set);

/* Where the folder keeps the profile with this key. */
char *wy_profile_set_path(const WyProfileSet *profile_set, const char *key);
/* Keeps a profile in the folder. */
bool wy_profile_set_add(WyProfileSet *profile_set, WyProfileBuilder *builder, GError **error);

/*
 * The profile of an installed torch, valid while the set is open. Its exports are looked up in its
 * own libraries, by one thread at a time.
 */
const WyProfile *wy_profile_set_add_probed(WyProfileSet *profile_set, const char *site,
                                           GError **error);

/* The profile in a pack outside the folder, which joins the set. */
const WyProfile *wy_profile_set_load(WyProfileSet *profile_set, const char *path, GError **error);

/* May load further profiles, for a torch of which wy_profile_set_find() has no official one. */
typedef void (*WyProfileSupplier)(WyProfileSet *profile_set, const WyStack *stack,
                                  const char *platform, void *context);
/* Sets the supplier or, with NULL, ends it. */
void wy_profile_set_supply(WyProfileSet *profile_set, WyProfileSupplier supplier, void *context);

/* By name, by key or by the start of a key. */
const WyProfile *wy_profile_set_named(WyProfileSet *profile_set, const char *name);

/* The profile of the stack's own torch on this platform; NULL if there is none. */
const WyProfile *wy_profile_set_find(WyProfileSet *profile_set, const WyStack *stack,
                                     const char *platform);
