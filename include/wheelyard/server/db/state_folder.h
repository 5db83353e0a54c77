/* The state folder as files: which of them are ours, who may read them, and the space they take. */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/base/limits.h"

#define WY_STATE_LOCK "lock"
#define WY_STATE_FILES_LOCK "files.lock" /* gc removes files, and a backup counts on them */
#define WY_STATE_COMPILES "compiles"     /* the farm's compile cache */
#define WY_STATE_TRASH "trash"
#define WY_STATE_RESERVE "reserve"
#define WY_STATE_CHECKSUMS "SHA256SUMS" /* of a copy, until a writer opens it */
#define WY_LOST_AND_FOUND "lost+found"  /* a new disk has it, and is empty all the same */

/* Whether wheelyard makes an entry of this name. */
bool wy_state_is_own(const char *name);

/* Makes our entries private to their owner, except for wheels/, which a web server may read. */
void wy_state_protect_entries(const char *folder);
/*
 * Makes the folder itself private, or only wheels/ if it also holds other folders, which somebody
 * may need. Says whether that changed anything.
 */
bool wy_state_protect(const char *folder);

/* The bytes on disk under a path. A file that is also a blob is not counted. */
int64_t wy_state_size_of(const char *folder, const char *name);
/* The same for all but the blobs, the compile cache, the reserve, and what is in transit. */
int64_t wy_state_size_of_the_rest(const char *folder);

/* The bytes that are free on its disk, and whether those are next to none. */
int64_t wy_state_free_space(const char *folder);
bool wy_state_is_full(const char *folder);

/*
 * The bytes that the compile cache may hold: a quarter of gc's `max_size` or, if that is 0, the
 * usual amount; but only half of the disk that is free or is its own. Any thread may call this.
 */
int64_t wy_state_compile_cache_limit(const char *folder, int64_t max_size);
#define WY_USUAL_COMPILE_CACHE_BYTES (20 * WY_GIB)

/* Removing anything starts with a write to the database, so gc keeps this much for a full disk. */
#define WY_RESERVE_BYTES (2 * WY_MIB)
/* Makes the reserve, if `margin` bytes would still be free. */
void wy_state_keep_reserve(const char *folder, int64_t margin);

/* This waits for the disk, and touches no database, so another thread may call it. */
void wy_store_empty_trash(const WyStore *store);
/* On a full disk, spends gc's reserve, so that the store can be opened for wy_maintenance_gc(). */
void wy_state_release_reserve(const char *folder);
