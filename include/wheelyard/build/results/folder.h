/*
 * A folder of cache entries, each a file that is named by its key. A worker has one, and so has the
 * coordinator. An entry appears in one step, and the time of its last change is that of its last
 * use. Any thread or process may call these functions.
 */
#pragma once

#include "wheelyard/util/base/limits.h"

#include <glib.h>
#include <stdbool.h>

#define WY_MAX_CACHE_ENTRY_BYTES WY_GIB

/* `key` must be a SHA-256 in hex. */
char *wy_cache_folder_entry(const char *folder, const char *key);
/* A new name under which to write an entry, until wy_cache_folder_admit() takes it. */
char *wy_cache_folder_partial(const char *folder);
/* Moves a file in, in place of any older entry. If that fails, the file is removed. */
bool wy_cache_folder_admit(const char *folder, const char *key, const char *path);

typedef struct {
    int64_t kept, removed; /* bytes */
} WyCacheTrim;

/* Removes the entries that were used longest ago until the rest fit, and files left half written.
 */
WyCacheTrim wy_cache_folder_trim(const char *folder, int64_t limit, bool dry_run);
