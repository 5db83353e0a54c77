#include "wheelyard/server/db/releases.h"

#include "wheelyard/server/db/db.h"

static const WyField wy_release_fields[] = {
    WY_FIELD(WyRelease, id),
    WY_FIELD(WyRelease, project),
    WY_STRUCT(WyRelease, source, wy_source_spec_type),
    WY_FIELD(WyRelease, files),
    WY_FIELD(WyRelease, rebuild),
    WY_FIELD(WyRelease, attached),
    WY_FIELD(WyRelease, expired),
    WY_FIELD(WyRelease, snapshot),
    WY_FIELD(WyRelease, revision),
    WY_FIELD(WyRelease, source_version),
    WY_FIELD(WyRelease, created_at),
    {0},
};
WY_DEFINE_RECORD(WyRelease, wy_release);

void wy_store_add_release(WyStore *store, WyRelease *release, const char *matrix)
{
    release->created_at = wy_store_now();
    json_t *row = wy_record_to_json(&wy_release_type, release);
    json_object_set_new(row, "matrix", wy_json_string(matrix));
    release->id = wy_db_run(store, "add_release", row);
    wy_store_put_release_first(store, release);
}

void wy_store_put_release_first(WyStore *store, const WyRelease *release)
{
    wy_db_run(store, "put_release_first", WY_ID(release->id));
}

void wy_store_save_release(WyStore *store, const WyRelease *release)
{
    wy_db_run(store, "save_release", wy_record_to_json(&wy_release_type, release));
}

WyRelease *wy_store_release(WyStore *store, int64_t id)
{
    return wy_db_record(store, "release", WY_ID(id), &wy_release_type);
}

GPtrArray *wy_store_releases(WyStore *store, int64_t limit)
{
    return wy_db_records(store, "releases", json_pack("{sI}", "limit", limit), &wy_release_type);
}

GPtrArray *wy_store_unsettled_releases(WyStore *store, int64_t limit)
{
    return wy_db_records(store, "unsettled_releases", json_pack("{sI}", "limit", limit),
                         &wy_release_type);
}

GArray *wy_store_orphaned_releases(WyStore *store)
{
    return wy_db_ints(store, "orphaned_releases", NULL);
}

char *wy_store_attempt_project(WyStore *store, int64_t attempt)
{
    return wy_db_string(store, "attempt_project", WY_ID(attempt));
}

static const WyField wy_cell_fields[] = {
    WY_FIELD(WyCell, id),
    WY_FIELD(WyCell, release),
    WY_FIELD(WyCell, name),
    WY_STRUCT(WyCell, target, wy_build_config_type),
    WY_STRUCT(WyCell, recipe, wy_recipe_type),
    WY_ENUM(WyCell, state, wy_cell_state_names),
    WY_ENUM(WyCell, stage, wy_stage_names),
    WY_ENUM(WyCell, fault, wy_fault_names),
    WY_FIELD(WyCell, reason),
    WY_FIELD(WyCell, notes),
    WY_FIELD(WyCell, build_key),
    WY_FIELD(WyCell, key),
    WY_FIELD(WyCell, raw),
    WY_FIELD(WyCell, raw_name),
    WY_FIELD(WyCell, profile),
    WY_FIELD(WyCell, built_by),
    WY_FIELD(WyCell, share_key),
    WY_RECORD(WyCell, reach, wy_abi_range_type),
    WY_RECORD(WyCell, built_for, wy_build_config_type),
    WY_FIELD(WyCell, wheel),
    WY_FIELD(WyCell, reused),
    WY_FIELD(WyCell, build_dependencies),
    WY_FIELD(WyCell, smoke_dependencies),
    WY_FIELD(WyCell, requires),
    {0},
};
WY_DEFINE_RECORD(WyCell, wy_cell);

void wy_store_add_cell(WyStore *store, WyCell *cell)
{
    cell->id = wy_db_run(store, "add_cell", wy_record_to_json(&wy_cell_type, cell));
}

WyCell *wy_store_cell(WyStore *store, int64_t id)
{
    return wy_db_record(store, "cell", WY_ID(id), &wy_cell_type);
}

GPtrArray *wy_store_cells(WyStore *store, int64_t release)
{
    return wy_db_records(store, "cells", json_pack("{sI}", "release", release), &wy_cell_type);
}

guint wy_store_unfinished_cells(WyStore *store, int64_t release)
{
    return (guint)wy_db_int(store, "count_unfinished_cells", WY_ID(release));
}

WyCell *wy_store_earlier_cell(WyStore *store, const WyCell *cell)
{
    return wy_db_record(store, "earlier_cell", wy_record_to_json(&wy_cell_type, cell),
                        &wy_cell_type);
}
