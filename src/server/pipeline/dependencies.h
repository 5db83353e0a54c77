/*
 * Packages of the same farm that a cell needs. Workers see no channel, so an order brings them.
 * `stage` is WY_STAGE_BUILD or, for a cell whose wheel has been audited, WY_STAGE_SMOKE.
 */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

#define WY_MAX_FARM_DEPENDENCIES 64

/* Makes the cell wait if the farm is still building something that the stage needs. */
bool wy_dependencies_await(WyStore *store, WyCell *cell, WyStage stage);

/*
 * Notes in the cell the best wheel in its channel for each of the stage's requirements, and for
 * theirs in turn.
 */
void wy_dependencies_resolve(WyStore *store, WyCell *cell, WyStage stage);

/* Whether the stage has the same wheels in both cells. */
bool wy_dependencies_equal(const WyCell *a, const WyCell *b, WyStage stage);

/* Adds those that were last noted for the order's stage to its inputs. */
void wy_dependencies_add(WyJobSpec *spec, const WyCell *cell);
