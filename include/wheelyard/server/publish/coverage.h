/* Which cells have a wheel, for a README: torch and CUDA down, OS across, and Pythons inside. */
#pragma once

#include "wheelyard/server/db/catalog.h"

/* A Markdown table for each version, less its yanked wheels. `links` maps each sha256 to a URL. */
GString *wy_coverage_tables(WyStore *store, const GPtrArray *wheels, GHashTable *links);
