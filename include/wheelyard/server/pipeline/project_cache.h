/* What each build may take from the compile cache, and what follows from a wrong hit. */
#pragma once

#include "wheelyard/server/db/releases.h"

/* Whether the project's builds must compile everything, since a hit was once wrong. */
bool wy_project_cache_is_off(WyStore *store, const char *project);

/* Fills in the build's `sharing`, or turns its cache off. */
void wy_project_cache_prepare(WyStore *store, const WyCell *cell, WyJobSpec *spec);

/* Takes note of a build's result. The caller saves the cell. */
void wy_project_cache_review(WyStore *store, const WyRelease *release, WyCell *cell,
                             const WyResult *result);
