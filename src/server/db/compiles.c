#include "wheelyard/server/db/compiles.h"

#include "wheelyard/server/db/db.h"

WyCompiles *wy_store_compiles(WyStore *store, int64_t release, const char *project)
{
    WyCompiles *sums =
        release ? wy_db_record(store, "compiles_of_release", WY_ID(release), &wy_compiles_type)
                : wy_db_record(store, "compiles_of_project", WY_NAME(project), &wy_compiles_type);
    return sums ? sums : wy_compiles_new();
}

WySharing *wy_store_sharing(WyStore *store, const WyCell *cell)
{
    return wy_db_record(store, "sharing", WY_ID(cell->id), &wy_sharing_type);
}

void wy_store_verify_cache(WyStore *store, int64_t release)
{
    wy_db_run(store, "verify_cache", WY_ID(release));
}

char *wy_store_cache_mismatch(WyStore *store, const char *project)
{
    return wy_db_string(store, "cache_mismatch", WY_NAME(project));
}

void wy_store_turn_cache_off(WyStore *store, const char *project, const char *mismatch)
{
    wy_db_run(store, "turn_cache_off",
              json_pack("{ss so}", "name", project, "mismatch", wy_json_string(mismatch)));
}

void wy_store_reset_cache(WyStore *store, const char *project)
{
    wy_db_run(store, "reset_cache", WY_NAME(project));
}
