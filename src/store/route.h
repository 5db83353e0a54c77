/* Where a cell goes next. Each of these changes the cell, and leaves saving it to the caller. */
#pragma once

#include "wheelyard/store/pipeline.h"

/* Queues the job of a stage. */
void wy_route_to(WyStore *store, WyCell *cell, WyStage stage);

/* Once the release has its snapshot: past whatever an earlier release has already done. */
void wy_route_start(WyStore *store, const WyRelease *release, WyCell *cell);

/* Forgets the cell's wheel, and queues a build of its own. */
void wy_route_build(WyStore *store, WyCell *cell);

/* Gives the cell the raw wheel of another, with all that is known of it. */
void wy_route_adopt_build(WyCell *cell, const WyCell *from);

/* Once the cell has its raw wheel: reserves a name for it, unless the same stamp has one. */
void wy_route_stamp(WyStore *store, const WyRelease *release, WyCell *cell);

void wy_route_end(WyCell *cell, WyCellState state, WyFault fault, const char *reason);
