#include "wheelyard/server/pipeline/cell_state.h"

#include "wheelyard/server/db/db.h"

#include <inttypes.h>

#define TO(state) (1u << WY_CELL_##state)

/* The ways in which wy_publication_admit() can end a cell. */
#define TO_ADMISSION (TO(PUBLISHED) | TO(HELD) | TO(FAILED) | TO(CANCELLED))

/* A cell may also stay in its state. */
static const unsigned legal_changes[] = {
    /* A cell that reuses a tested wheel, or whose wait is over, is admitted without running. */
    [WY_CELL_QUEUED] = TO(RUNNING) | TO(SKIPPED) | TO_ADMISSION,
    [WY_CELL_RUNNING] = TO(QUEUED) | TO(SKIPPED) | TO_ADMISSION,

    /* A retry or a new stamp queues these. Promotion ends the hold, and admits them again. */
    [WY_CELL_PUBLISHED] = TO(QUEUED) | TO(FAILED) | TO(CANCELLED),
    [WY_CELL_HELD] = TO(QUEUED) | TO(PUBLISHED) | TO(FAILED) | TO(CANCELLED),

    /* A retry queues these, or admits them at once if an earlier release tested the same wheel. */
    [WY_CELL_FAILED] = TO(QUEUED) | TO_ADMISSION,
    [WY_CELL_CANCELLED] = TO(QUEUED) | TO_ADMISSION,

    /* A retry queues a build that no worker could run, unless a dependency blocks it. */
    [WY_CELL_SKIPPED] = TO(QUEUED) | TO(FAILED),
};

/* Compares with the row, not the record, which may have gone through several states since. */
static void check_change(WyStore *store, int64_t id, WyCellState to)
{
    g_autoptr(WyCell) row = wy_db_record(store, "cell_state", WY_ID(id), &wy_cell_type);
    if (row && row->state != to && !(legal_changes[row->state] & (1u << to)))
        wy_store_fail(store, g_error_new(WY_ERROR, WY_ERROR_FAILED,
                                         "the cell %s of release %" PRId64 " cannot go from %s to "
                                         "%s; this is a bug in wheelyard",
                                         row->name, row->release, wy_cell_state_names[row->state],
                                         wy_cell_state_names[to]));
}

void wy_cell_set_state(WyCell *cell, WyCellState state, WyFault fault, const char *reason)
{
    cell->state = state;
    cell->fault = fault;
    wy_set(&cell->reason, reason);
}

void wy_cell_save(WyStore *store, const WyCell *cell)
{
    check_change(store, cell->id, cell->state);
    wy_db_run(store, "save_cell", wy_record_to_json(&wy_cell_type, cell));

    if (cell->state == WY_CELL_FAILED || cell->state == WY_CELL_CANCELLED)
        wy_db_run(store, "note_lost_dependency",
                  json_pack("{sI sI}", "id", cell->id, "release", cell->release));
    if (wy_cell_is_finished(cell->state))
        wy_db_run(store, "forget_wait", WY_ID(cell->id));
    if (wy_cell_is_finished(cell->state) || cell->stage == WY_STAGE_PUBLISH)
        wy_db_run(store, "end_waits_for", WY_ID(cell->id));
}

void wy_cell_follow_job(WyStore *store, int64_t job, WyCellState state, const char *reason)
{
    g_autoptr(GArray) cells = wy_db_ints(store, "cells_of_job", WY_ID(job));
    for (guint i = 0; i < cells->len; i++) {
        int64_t id = g_array_index(cells, int64_t, i);
        check_change(store, id, state);
        wy_db_run(store, "set_cell_state",
                  json_pack("{sI ss so}", "id", id, "state", wy_cell_state_names[state], "reason",
                            wy_json_string(reason)));
    }
}
