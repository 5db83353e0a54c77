/* What a cell's next stage needs of a worker. */
#pragma once

#include "wheelyard/store/pipeline.h"

WyDemand *wy_demand_of(WyStore *store, const WyCell *cell);
