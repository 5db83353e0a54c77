/* Lets a cell use a build that another cell has made, in its own release or an earlier one. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/pipeline/publication.h"

static GPtrArray *related_cells(WyStore *store, const char *query, const WyCell *cell)
{
    json_t *parameters = json_pack("{sI sI ss? sI}", "id", cell->id, "release", cell->release,
                                   "share_key", cell->share_key, "built_by", cell->built_by);
    return wy_db_records(store, query, parameters, &wy_cell_type);
}

static bool reuse_build(WyCell *cell, const WyCell *builder)
{
    if (!wy_dependencies_equal(cell, builder, WY_STAGE_BUILD) ||
        !wy_abi_range_covers(builder->reach, builder->raw_name, &builder->target, &cell->target))
        return false;
    wy_transition_adopt_build(cell, builder);
    wy_take(&cell->raw_name,
            wy_abi_range_name(builder->reach, builder->raw_name, cell->target.python));
    cell->built_for = wy_record_copy(&wy_build_config_type, &builder->target);
    /* The audit then finds the cell's torch in the atlas. */
    if (!wy_equal(cell->target.torch, builder->target.torch))
        wy_set(&cell->profile, NULL);
    return true;
}

/* A named source of torch may hold other bytes at any time, and only its worker could tell. */
static bool takes_earlier_builds(const WyRelease *release, const WyCell *cell)
{
    return !release->rebuild && !cell->target.torch_source;
}

/* False if the cell reused its wheel on less evidence than wy_abi_range_covers() asks for. */
static bool is_sound(WyStore *store, const WyCell *cell)
{
    /* The cell's own name for the wheel may have been given other tags than the build's. */
    g_autoptr(WyResult) build = cell->built_for ? wy_publication_build_result(store, cell) : NULL;
    return !cell->built_for || (build && wy_abi_range_covers(cell->reach, build->wheel,
                                                             cell->built_for, &cell->target));
}

static bool a_worker_fetches_compilers(WyStore *store, const char *os)
{
    g_autoptr(GPtrArray) workers = wy_store_workers(store);
    WY_EACH (const WyWorkerReport, worker, workers)
        if (wy_matches("^(idle|busy)$", worker->state) && worker->offer.fetches_compilers &&
            !worker->offer.smoke_only && wy_equal(worker->offer.os, os))
            return true;
    return false;
}

/*
 * A key names the toolchain that the cell should have. What a worker built with its own compiler
 * instead serves later releases only until a worker can do better.
 */
static bool has_best_toolchain(WyStore *store, const WyCell *built)
{
    if (g_hash_table_contains(built->recipe.build.env, "CXX"))
        return true;
    g_autoptr(WyResult) build = wy_publication_build_result(store, built);
    return !build || !build->environment || build->environment->toolchain ||
           !a_worker_fetches_compilers(store, built->target.os);
}

bool wy_reuse_take_build(WyStore *store, const WyRelease *release, WyCell *cell)
{
    g_autoptr(GPtrArray) builders = related_cells(store, "builders", cell);
    wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
    WY_EACH (const WyCell, builder, builders)
        if ((builder->release == release->id ||
             (takes_earlier_builds(release, cell) && has_best_toolchain(store, builder))) &&
            wy_store_has_blob(store, builder->raw) && reuse_build(cell, builder))
            return true;
    return false;
}

void wy_reuse_share_build(WyStore *store, const WyCell *builder)
{
    if (!builder->reach)
        return;
    g_autoptr(GPtrArray) waiting = related_cells(store, "waiting_for_a_build", builder);
    WY_EACH (WyCell, cell, waiting) {
        wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
        if (!reuse_build(cell, builder))
            continue;
        wy_store_close_job(store, wy_store_open_job_of(store, cell->release, cell->id));
        wy_stamp_queue(store, cell);
        wy_cell_save(store, cell);
    }
}

void wy_reuse_rebuild_failed(WyStore *store, const WyCell *ended)
{
    g_autoptr(GPtrArray) failed = related_cells(store, "failed_with_a_reused_build", ended);
    WY_EACH (WyCell, cell, failed) {
        g_autofree char *builder = wy_build_config_id(cell->built_for);
        wy_strings_addf(cell->notes, "%s was built anew, since the wheel of %s failed there: %s",
                        cell->name, builder, cell->reason);
        wy_transition_build(store, cell);
        wy_cell_save(store, cell);
    }
}

static WyCell *earlier_build(WyStore *store, const WyRelease *release, WyCell *cell)
{
    wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
    g_autoptr(WyCell) earlier =
        takes_earlier_builds(release, cell) ? wy_store_earlier_cell(store, cell) : NULL;
    bool serves = earlier && is_sound(store, earlier) && has_best_toolchain(store, earlier);
    return serves ? g_steal_pointer(&earlier) : NULL;
}

/* Takes the wheel as it was tested, if it would be tested the same way. False if it would not. */
static bool reuse_wheel(WyStore *store, const WyRelease *release, WyCell *cell,
                        const WyCell *earlier)
{
    bool is_same = earlier->state == WY_CELL_PUBLISHED && wy_equal(earlier->key, cell->key);
    g_autoptr(WyWheel) wheel = is_same ? wy_store_wheel(store, earlier->wheel) : NULL;
    if (!wheel)
        return false;
    cell->wheel = wheel->id;
    if (wy_dependencies_await(store, cell, WY_STAGE_SMOKE))
        return true;

    wy_dependencies_resolve(store, cell, WY_STAGE_SMOKE);
    bool needs_stamp = wy_stamp_is_behind(store, wheel, &cell->target) ||
                       wy_stamp_must_narrow(store, cell, wheel->tags);
    if (!wy_dependencies_equal(cell, earlier, WY_STAGE_SMOKE) ||
        (needs_stamp && !wy_stamp_can_repeat(store, release, cell, wheel)))
        return false;
    cell->reused = true;
    wy_publication_admit(store, release, cell, wheel);
    return true;
}

void wy_reuse_start_cell(WyStore *store, const WyRelease *release, WyCell *cell)
{
    wy_keys_set(release, cell);
    if (wy_dependencies_await(store, cell, WY_STAGE_BUILD))
        return;
    g_autoptr(WyCell) earlier = earlier_build(store, release, cell);
    wy_transition_adopt_build(cell, earlier ? earlier : &(WyCell){0});
    if (earlier && reuse_wheel(store, release, cell, earlier))
        return;
    if (wy_store_has_blob(store, cell->raw) || wy_reuse_take_build(store, release, cell))
        wy_stamp_queue(store, cell);
    else
        wy_transition_build(store, cell);
}
