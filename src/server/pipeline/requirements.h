/* What a cell's next stage needs of a worker. */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

WyJobRequirements *wy_job_requirements_of(WyStore *store, const WyCell *cell);
