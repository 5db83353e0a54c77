/*
 * A folder of cache entries, each a file that is named by its key. A worker has one, and so has the
 * coordinator. An entry appears in one step, and the time of its last change is that of its last
 * use. Any thread or process may call these functions.
 */
#pragma once

#include "wheelyard/util/base/limits.h"

#include <glib.h>
#include <stdbool.h>

#define WY_MIN_CACHE_ENTRY_BYTES (4 * WY_KIB) /* what even the smallest counts as */
#define WY_MAX_CACHE_ENTRY_BYTES WY_GIB
#define WY_MAX_CACHE_PART_BYTES (512 * WY_KIB) /* of an entry, in one message */
#define WY_MAX_RESULTS_BYTES (10 * WY_GIB)     /* a worker's folder */

/* `key` must be a SHA-256 in hex. */
char *wy_cache_folder_entry(const char *folder, const char *key);
/* Where to write an entry until wy_cache_folder_admit() takes it. A NULL name gives a new one. */
char *wy_cache_folder_partial(const char *folder, const char *name);
/* Moves a file in, in place of any older entry. If that fails, the file is removed. */
bool wy_cache_folder_admit(const char *folder, const char *key, const char *path);

typedef struct {
    int64_t size;     /* bytes */
    int64_t unused_s; /* how long an entry may go unused; 0 for ever */
    const char
        *trash; /* a folder to move files to, which is quicker than to remove them; or NULL */
} WyCacheLimits;

typedef struct {
    int64_t kept, freed; /* bytes */
    int64_t files;       /* that were removed */
} WyCacheTrim;

/*
 * Removes the entries that were used longest ago until the rest fit, and files left half written.
 */
WyCacheTrim wy_cache_folder_trim(const char *folder, const WyCacheLimits *limits);
