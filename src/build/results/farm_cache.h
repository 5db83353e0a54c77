/*
 * The farm's cache as a build sees it, through its worker's relay. The caller waits. Whatever goes
 * wrong, the answer is no; and after a fault of the connection it is no at once.
 */
#pragma once

#include "wheelyard/util/base/text.h"

typedef struct WyFarmCache WyFarmCache;

/* It connects when it is first asked. With a NULL folder, there is no farm. */
WyFarmCache *wy_farm_cache_new(const char *relay_folder);
void wy_farm_cache_free(WyFarmCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyFarmCache, wy_farm_cache_free)

bool wy_farm_cache_has(WyFarmCache *cache, const char *key);
/* The entry may have been replaced between two of its parts, so it needs a checksum of its own. */
GString *wy_farm_cache_get(WyFarmCache *cache, const char *key);
bool wy_farm_cache_put(WyFarmCache *cache, const char *key, const char *data, size_t size);

/* Whether the compile is granted. It then is this one's until it is freed, and asks no more. */
bool wy_farm_cache_claim(WyFarmCache *cache, const char *key, const char *toolchain, int64_t files,
                         int64_t patience_s);
