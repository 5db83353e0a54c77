#include "demand.h"

WyDemand *wy_demand_of(WyStore *store, const WyCell *cell)
{
    WyDemand *demand = wy_demand_new();
    demand->stage = cell->stage;
    wy_record_assign(&wy_target_type, &demand->target, &cell->target);
    demand->toolkit = g_strdup(cell->recipe.build.toolkit);
    demand->gpu = cell->stage == WY_STAGE_SMOKE &&
                  cell->recipe.smoke.gpu == WY_SMOKE_GPU_REQUIRED &&
                  wy_target_has_cuda(&cell->target);
    return demand;
}
