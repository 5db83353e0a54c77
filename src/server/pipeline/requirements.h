/* What a cell's next stage needs of a worker. */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

WyDemand *wy_demand_of(WyStore *store, const WyCell *cell);
