/*
 * A cell that cannot go on before another has passed or ended stays queued, with no job. Each waits
 * for one cell at a time, and looks again when that wait is over. No wait closes a circle.
 */
#pragma once

#include "wheelyard/server/db/releases.h"

/* False, with nothing changed, if `awaited` waits for this cell, however indirectly. */
bool wy_waits_begin(WyStore *store, WyCell *cell, int64_t awaited, const char *reason);

void wy_waits_forget(WyStore *store, const WyCell *cell);

/* Has the cells look again whose queued jobs need this project, which has new work. */
void wy_waits_alert(WyStore *store, const char *project);

/* The ids of the cells that are to look again. They no longer wait. */
GArray *wy_waits_take_due(WyStore *store);

/* The cells of a release that wait for those of another. */
GPtrArray *wy_waits_on_other_releases(WyStore *store, int64_t release);
