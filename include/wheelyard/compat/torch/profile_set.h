/* Every profile at hand: the atlas inside the program, and the books in a folder. */
#pragma once

#include "wheelyard/compat/stack/stack.h"
#include "wheelyard/compat/torch/profile_pack.h"

/* The atlas's torch builds: Linux, then Windows, each from the oldest. */
const GPtrArray *wy_atlas_profiles(void);
/* The exports of glibc, libstdc++ and their like; NULL if the atlas lacks them. */
const WyProfile *wy_atlas_system(void);

typedef struct WyShelf WyShelf;

/* The folder need not exist, and may be NULL. A damaged book in it is passed over. */
WyShelf *wy_shelf_open(const char *folder);
void wy_shelf_free(WyShelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyShelf, wy_shelf_free)

/* The atlas's profiles, then the folder's, including any that have just appeared there. */
const GPtrArray *wy_shelf_profiles(WyShelf *shelf);

/* Where the folder keeps the profile with this key. */
char *wy_shelf_path(const WyShelf *shelf, const char *key);
/* Keeps a profile in the folder. */
bool wy_shelf_add(WyShelf *shelf, WyDraft *draft, GError **error);

/* The profile of an installed torch, while the shelf is open. It is read once, and cached. */
const WyProfile *wy_shelf_survey(WyShelf *shelf, const char *site, GError **error);

/* By name, by key or by the start of a key. */
const WyProfile *wy_shelf_named(WyShelf *shelf, const char *name);

/* The profile of the stack's own torch on this platform; NULL if there is none. */
const WyProfile *wy_shelf_find(WyShelf *shelf, const WyStack *stack, const char *platform);

/*
 * For an official torch with no profile: another official build of the same release, with the same
 * C++ ABI. The two share the source of everything that is not CUDA's.
 */
const WyProfile *wy_shelf_find_sibling(WyShelf *shelf, const WyStack *stack, const char *platform);
