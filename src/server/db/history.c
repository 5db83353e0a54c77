#include "wheelyard/server/db/history.h"

#include "wheelyard/server/db/db.h"

static const WyField wy_measure_fields[] = {
    WY_FIELD(WyMeasure, seconds),
    WY_FIELD(WyMeasure, memory),
    {0},
};
WY_DEFINE_RECORD(WyMeasure, wy_measure);

void wy_store_measure(WyStore *store, int64_t attempt, const WyResult *result, bool warm)
{
    wy_db_run(store, "measure",
              json_pack("{sIsIsb}", "id", attempt, "memory",
                        result->peak_memory / MAX(result->jobs, 1), "warm", warm));
}

WyMeasure *wy_store_measure_of(WyStore *store, const char *project, WyStage stage,
                               const WyBuildConfig *config)
{
    return wy_db_record(store, "measure_of",
                        json_pack("{ssssssss}", "project", project, "stage", wy_stage_names[stage],
                                  "os", config->os, "cuda", config->cuda),
                        &wy_measure_type);
}

int64_t wy_store_estimate(WyStore *store, int64_t release)
{
    return wy_db_int(store, "estimate",
                     json_pack("{sIsI}", "release", release, "now", wy_store_now()));
}
