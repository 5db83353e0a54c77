/* The part of the pipeline that other cells drive: what a cell does when its wait is over. */
#include "transitions.h"

#include "dependencies.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/server/pipeline/waits.h"

static void wake(WyStore *store, const WyRelease *release, WyCell *cell)
{
    int64_t job = wy_store_open_job_of(store, cell->release, cell->id);
    if (job) {
        if (wy_stage_is_remote(cell->stage) && wy_dependencies_await(store, cell, cell->stage))
            wy_store_close_job(store, job);
    } else if (cell->stage == WY_STAGE_SNAPSHOT) {
        wy_transition_start(store, release, cell);
    } else if (cell->stage != WY_STAGE_PUBLISH) {
        wy_transition_to(store, cell, cell->stage);
    } else {
        g_autoptr(WyWheel) wheel = wy_store_wheel(store, cell->wheel);
        if (wheel)
            wy_publication_admit(store, release, cell, wheel);
    }
}

bool wy_pipeline_wake(WyStore *store)
{
    g_autoptr(GArray) due = wy_waits_take_due(store);
    for (guint i = 0; i < due->len; i++) {
        g_autoptr(WyCell) cell = wy_store_cell(store, g_array_index(due, int64_t, i));
        g_autoptr(WyRelease) release = cell ? wy_store_release(store, cell->release) : NULL;
        if (!release || cell->state != WY_CELL_QUEUED)
            continue;
        wake(store, release, cell);
        wy_cell_save(store, cell);
    }
    return due->len;
}

void wy_pipeline_give_up_waiting(WyStore *store, int64_t release)
{
    g_autoptr(GPtrArray) cells = wy_waits_on_other_releases(store, release);
    WY_EACH (WyCell, cell, cells) {
        g_autofree char *reason = g_strconcat(
            cell->reason, ", but no coordinator runs; finish that release, or cancel it", NULL);
        wy_cell_set_state(cell, WY_CELL_FAILED, WY_FAULT_FARM, reason);
        wy_cell_save(store, cell);
    }
}
