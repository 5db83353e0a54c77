#include "wheelyard/server/db/overview.h"

#include "wheelyard/server/db/db.h"

static const WyField wy_release_tally_fields[] = {
    WY_FIELD(WyReleaseTally, release),   WY_FIELD(WyReleaseTally, project),
    WY_FIELD(WyReleaseTally, revision),  WY_FIELD(WyReleaseTally, created_at),
    WY_FIELD(WyReleaseTally, queued),    WY_FIELD(WyReleaseTally, running),
    WY_FIELD(WyReleaseTally, published), WY_FIELD(WyReleaseTally, held),
    WY_FIELD(WyReleaseTally, failed),    WY_FIELD(WyReleaseTally, cancelled),
    WY_FIELD(WyReleaseTally, skipped),   {0},
};
WY_DEFINE_RECORD(WyReleaseTally, wy_release_tally);

static const WyField wy_project_tally_fields[] = {
    WY_FIELD(WyProjectTally, project),
    WY_FIELD(WyProjectTally, version),
    WY_FIELD(WyProjectTally, wheels),
    {0},
};
WY_DEFINE_RECORD(WyProjectTally, wy_project_tally);

GPtrArray *wy_store_release_tallies(WyStore *store, const char *project, int64_t offset,
                                    int64_t limit, int64_t *total)
{
    json_t *parameters = json_pack("{so sI sI}", "project", wy_json_string(project), "offset",
                                   offset, "limit", limit);
    *total = wy_db_int(store, "release_count", json_incref(parameters));
    return wy_db_records(store, "release_tallies", parameters, &wy_release_tally_type);
}

GPtrArray *wy_store_project_tallies(WyStore *store)
{
    return wy_db_records(store, "project_tallies", NULL, &wy_project_tally_type);
}

GPtrArray *wy_store_published_build_configs(WyStore *store)
{
    return wy_db_records(store, "published_build_configs", NULL, &wy_build_config_type);
}

GPtrArray *wy_store_published_variants(WyStore *store, const char *project)
{
    return wy_db_strings(store, "published_variants",
                         json_pack("{so}", "project", wy_json_string(project)));
}

GPtrArray *wy_store_search_wheels(WyStore *store, const char *project, const char *text,
                                  int64_t limit)
{
    json_t *parameters = json_pack("{so so sI}", "project", wy_json_string(project), "text",
                                   wy_json_string(text), "limit", limit);
    return wy_db_records(store, "search_wheels", parameters, &wy_wheel_type);
}

int64_t wy_store_channel_generation(WyStore *store)
{
    return wy_db_int(store, "channel_generation", NULL);
}
