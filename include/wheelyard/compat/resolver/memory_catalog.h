/* A catalog of wheels that are held in memory. It has no smoke tests, and no files of its own. */
#pragma once

#include "wheelyard/compat/resolver/catalog.h"

typedef WyCatalog WyMemoryCatalog;

WyMemoryCatalog *wy_memory_catalog_new(void);
void wy_memory_catalog_free(WyMemoryCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyMemoryCatalog, wy_memory_catalog_free)

/* Takes both, and sets the wheel's id and its torch pin. The wheel needs an origin. */
void wy_memory_catalog_add(WyMemoryCatalog *catalog, WyWheel *wheel, WyManifest *manifest);
