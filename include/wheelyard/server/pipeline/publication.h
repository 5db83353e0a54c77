/*
 * The last step of a cell, and the provenance of a published wheel. The cells of a held release
 * end as WY_CELL_HELD: their wheels have passed, but are in no channel and at no target.
 *
 * Call those that change something inside a transaction.
 */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

/*
 * Saves a wheel that has passed and, unless its release is held, publishes it, which ends the cell.
 * Where that would break I8 or I9, the cell goes back to be stamped under another name, waits for
 * the tests on other Pythons, or yields to a later release. The caller saves the cell.
 */
void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel);

/*
 * Whether it was yanked for failing on a Python that its tags admit. No page may list such a wheel,
 * since an installer takes a yanked one for a pinned version. Its URL still works.
 */
bool wy_publication_is_unlisted(const WyWheel *wheel);
/* Fails if undoing the wheel's yank would offer it to a Python where it failed. */
bool wy_publication_may_restore(WyStore *store, const WyWheel *wheel, GError **error);

void wy_publication_hold(WyStore *store, int64_t release);
bool wy_publication_is_held(WyStore *store, int64_t release);
/*
 * Admits the held cells, and counts those that are published at once. Those still on their way are
 * no longer held.
 */
guint wy_publication_promote(WyStore *store, int64_t id);

/* The wheels of a release's held cells. */
GPtrArray *wy_publication_held_wheels(WyStore *store, int64_t release);

/* The cells that published a wheel, from the first on. */
GPtrArray *wy_publication_cells(WyStore *store, int64_t wheel);
/* What the cell's build and its audit reported; NULL if there was none. */
WyResult *wy_publication_build_result(WyStore *store, const WyCell *cell);
WyResult *wy_publication_audit_result(WyStore *store, const WyCell *cell);

/* The hash of the source that the cell builds: the release's, with any patches of its own. */
const char *wy_pipeline_snapshot(const WyRelease *release, const WyCell *cell);
