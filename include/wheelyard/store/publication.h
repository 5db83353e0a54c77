/*
 * The last step of a cell, and what is known of how a wheel came to it. The cells of a held release
 * end as WY_CELL_HELD: their wheels have passed, but are in no channel and at no target.
 *
 * Call those that change something inside a transaction.
 */
#pragma once

#include "wheelyard/store/pipeline.h"

/* Saves a wheel that has passed and, unless its release is held, shows it. Ends the cell. */
void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel);

void wy_publication_hold(WyStore *store, int64_t release);
bool wy_publication_is_held(WyStore *store, int64_t release);
/* Publishes the held cells, and counts them. Those still on their way are no longer held. */
guint wy_publication_promote(WyStore *store, int64_t release);

/* The wheels of a release's held cells. */
GPtrArray *wy_publication_held_wheels(WyStore *store, int64_t release);

/* The cells that published a wheel, from the first on. */
GPtrArray *wy_publication_cells(WyStore *store, int64_t wheel);
/* What the cell's build and its audit reported; NULL if there was none. */
WyResult *wy_publication_build_result(WyStore *store, const WyCell *cell);
WyResult *wy_publication_audit_result(WyStore *store, const WyCell *cell);
