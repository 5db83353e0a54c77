/* Where a cell goes next. Each of these changes the cell, and leaves saving it to the caller. */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

/* Queues the job of a stage, or has the cell wait for a dependency of that stage. */
void wy_transition_to(WyStore *store, WyCell *cell, WyStage stage);

/* Once the release has its snapshot: past whatever an earlier release has already done. */
void wy_transition_start(WyStore *store, const WyRelease *release, WyCell *cell);

/* Forgets the cell's wheel, and queues a build of its own. */
void wy_transition_build(WyStore *store, WyCell *cell);

/* Gives the cell the raw wheel of another, with all that is known of it. */
void wy_transition_adopt_build(WyCell *cell, const WyCell *from);

/* The same, with the stamped wheel and what that was tested with. */
void wy_transition_adopt_wheel(WyCell *cell, const WyCell *from);

/*
 * Once the cell has its raw wheel: reserves a name for it, unless the same stamp has one that is
 * not behind another.
 */
void wy_transition_stamp(WyStore *store, WyCell *cell);

/* Whether gc has left what another stamp of the cell's wheel needs. */
bool wy_transition_can_restamp(WyStore *store, const WyRelease *release, const WyCell *cell,
                               const WyWheel *wheel);

/* Stamps the cell's wheel again, with the tags of the cell's Python alone. */
void wy_transition_narrow(WyStore *store, WyCell *cell, const WyWheel *wheel);
