/*
 * I9. An abi3 or py3 tag offers one file to many Pythons, and a channel cannot leave one of them
 * out. So once a build fails on one, the others each get a stamp with the tags of that Python
 * alone.
 *
 * A failure counts against every wheel with the same share key, until a wheel with that key passes
 * on that Python. Against the very build that failed, it counts until that build passes there.
 */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

/* How the reason for a withdrawal starts. */
#define WY_FAILS_ON_PYTHON "it fails on Python "

/* Whether these tags, as WyWheel has them, can take in more than one Python. */
bool wy_narrowing_is_wide(const char *tags);

/* Whether the cell's build, with these tags, would be offered to another Python where it failed. */
bool wy_narrowing_is_needed(WyStore *store, const WyCell *cell, const char *tags);

/* A Python that a wheel of a channel admits although it failed there; or NULL. */
char *wy_narrowing_failed_python(WyStore *store, const WyWheel *wheel);

/*
 * Yanks each wheel that shares the cell's key and admits a Python where it failed. The Pythons that
 * it served are stamped anew in the cell's release, which gains a cell for each that it lacks. The
 * cell itself is left to the caller.
 */
void wy_narrowing_withdraw(WyStore *store, const WyRelease *release, WyCell *cell);
