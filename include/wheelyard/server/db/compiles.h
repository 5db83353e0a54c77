/* What the compilers have spent and saved, and the state of each project's compile cache. */
#pragma once

#include "wheelyard/server/db/releases.h"

/* The sums of a release; or with 0, of a project; or with NULL too, of the farm. Never NULL. */
WyCompiles *wy_store_compiles(WyStore *store, int64_t release, const char *project);

/* What the cell's build is to share. NULL after a failure of the store. */
WySharing *wy_store_sharing(WyStore *store, const WyCell *cell);
/* Has the release's builds compile a sample of their hits again. */
void wy_store_verify_cache(WyStore *store, int64_t release);

/* Why the project's cache is off; NULL if it is on. */
char *wy_store_cache_mismatch(WyStore *store, const char *project);
void wy_store_turn_cache_off(WyStore *store, const char *project, const char *mismatch);
/* Turns it on, and leaves nothing that the project has cached so far within its reach. */
void wy_store_reset_cache(WyStore *store, const char *project);
