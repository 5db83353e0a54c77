/* Packages of the same farm that a cell needs. Workers see no channel, so an order brings them. */
#pragma once

#include "wheelyard/store/pipeline.h"

#define WY_MAX_FARM_DEPENDENCIES 64

/* Adds the best wheel in the cell's channel for each requirement, and for theirs in turn. */
void wy_dependencies_add(WyStore *store, WyOrder *order, const GPtrArray *requirements);
