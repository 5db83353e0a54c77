#include "build_reuse.h"

#include "dependencies.h"
#include "transitions.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/publication.h"

static GPtrArray *kin(WyStore *store, const char *query, const WyCell *cell)
{
    json_t *parameters = json_pack("{sI sI ss? sI}", "id", cell->id, "release", cell->release,
                                   "share_key", cell->share_key, "built_by", cell->built_by);
    return wy_db_records(store, query, parameters, &wy_cell_type);
}

static bool take_loan(WyCell *cell, const WyCell *lender)
{
    if (!wy_dependencies_equal(cell, lender, WY_STAGE_BUILD) ||
        !wy_abi_range_covers(lender->reach, lender->raw_name, &lender->target, &cell->target))
        return false;
    wy_transition_adopt_build(cell, lender);
    wy_take(&cell->raw_name,
            wy_abi_range_name(lender->reach, lender->raw_name, cell->target.python));
    cell->built_for = wy_record_copy(&wy_build_config_type, &lender->target);
    /* The audit then finds the cell's torch in the atlas. */
    if (!wy_equal(cell->target.torch, lender->target.torch))
        wy_set(&cell->profile, NULL);
    return true;
}

bool wy_reuse_takes_earlier_builds(const WyRelease *release, const WyCell *cell)
{
    return !release->rebuild && !cell->target.torch_source;
}

bool wy_reuse_is_sound(WyStore *store, const WyCell *cell)
{
    /* The cell's own name for the wheel may have been given other tags than the build's. */
    g_autoptr(WyResult) build = cell->built_for ? wy_publication_build_result(store, cell) : NULL;
    return !cell->built_for || (build && wy_abi_range_covers(cell->reach, build->wheel,
                                                             cell->built_for, &cell->target));
}

bool wy_reuse_take_build(WyStore *store, const WyRelease *release, WyCell *cell)
{
    g_autoptr(GPtrArray) lenders = kin(store, "lenders", cell);
    wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
    WY_EACH (const WyCell, lender, lenders)
        if ((wy_reuse_takes_earlier_builds(release, cell) || lender->release == release->id) &&
            wy_store_has_blob(store, lender->raw) && take_loan(cell, lender))
            return true;
    return false;
}

void wy_reuse_share_build(WyStore *store, const WyCell *lender)
{
    if (!lender->reach)
        return;
    g_autoptr(GPtrArray) waiting = kin(store, "waiting_for_a_build", lender);
    WY_EACH (WyCell, cell, waiting) {
        wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
        if (!take_loan(cell, lender))
            continue;
        wy_store_close_job(store, wy_store_open_job_of(store, cell->release, cell->id));
        wy_transition_stamp(store, cell);
        wy_cell_save(store, cell);
    }
}

void wy_reuse_reconsider(WyStore *store, const WyCell *ended)
{
    g_autoptr(GPtrArray) let_down = kin(store, "let_down_by_a_loan", ended);
    WY_EACH (WyCell, cell, let_down) {
        g_autofree char *lender = wy_build_config_id(cell->built_for);
        wy_strings_addf(cell->notes, "%s was built anew, since the wheel of %s failed there: %s",
                        cell->name, lender, cell->reason);
        wy_transition_build(store, cell);
        wy_cell_save(store, cell);
    }
}

char *wy_reuse_stamp_id(const WyCell *cell)
{
    WyBuildConfig config = cell->target;
    if (cell->built_for && wy_abi_range_name_admits(cell->raw_name, cell->built_for->python))
        config.python = cell->built_for->python;
    return wy_build_config_id(&config);
}
