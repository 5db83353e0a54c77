#include "wheelyard/server/pipeline/dispatch.h"

#include "private.h"
#include "wheelyard/server/db/history.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/pipeline/publication.h"

/* The scheduler's decisions. */

static void record_loss(WyStore *store, const WyDecision *decision)
{
    g_autoptr(WyResult) result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s was lost while it worked on this",
                        decision->worker);
    wy_store_set_outcome(store, decision->attempt, WY_OUTCOME_LOST, result);
    if (decision->kind == WY_DECIDE_ABANDON)
        wy_pipeline_finish(store, decision->job, decision->attempt, result);
    else
        wy_cell_follow_job(store, decision->job, WY_CELL_QUEUED, result->reason);
}

static void record_handover(WyStore *store, const WyDecision *decision)
{
    g_autofree char *reason =
        g_strdup_printf("%s had to stop, and handed it over", decision->worker);
    wy_store_set_outcome(store, decision->attempt, WY_OUTCOME_HANDED_OVER, NULL);
    wy_cell_follow_job(store, decision->job, WY_CELL_QUEUED, reason);
}

static void record_result(WyStore *store, const WyDecision *decision, const WyResult *result)
{
    wy_store_set_outcome(store, decision->attempt,
                         result->fault ? WY_OUTCOME_FAILED : WY_OUTCOME_PASSED, result);
    if (!result->fault && !result->preflight)
        wy_store_measure(store, decision->attempt, result, decision->warm);
    g_autofree char *again = g_strconcat("to be tried again: ", result->reason, NULL);
    if (decision->kind == WY_DECIDE_ACCEPT)
        wy_pipeline_finish(store, decision->job, decision->attempt, result);
    else
        wy_cell_follow_job(store, decision->job, WY_CELL_QUEUED, again);
}

static void record(const WyDispatcher *dispatcher, const WyDecision *decision,
                   const WyResult *result)
{
    WyStore *store = dispatcher->store;
    switch (decision->kind) {
    case WY_DECIDE_START:
        wy_store_add_attempt(store, decision->attempt, decision->job, decision->worker);
        wy_pipeline_start(store, decision->job);
        break;
    case WY_DECIDE_RESUME:
        wy_store_set_outcome(store, decision->attempt, WY_OUTCOME_RUNNING, NULL);
        wy_cell_follow_job(store, decision->job, WY_CELL_RUNNING, NULL);
        break;
    case WY_DECIDE_ACCEPT:
    case WY_DECIDE_RETRY:
        g_assert(result);
        record_result(store, decision, result);
        break;
    case WY_DECIDE_LOSE:
    case WY_DECIDE_ABANDON:
        record_loss(store, decision);
        break;
    case WY_DECIDE_HAND_OVER:
        record_handover(store, decision);
        break;
    case WY_DECIDE_EXPLAIN:
        if (dispatcher->gives_up && decision->unsatisfiable)
            wy_pipeline_give_up(store, decision->job, decision->why);
        else
            wy_cell_follow_job(store, decision->job, WY_CELL_QUEUED, decision->why);
        break;
    case WY_DECIDE_QUARANTINE:
        g_assert(result);
        wy_store_quarantine_worker(store, decision->worker, result->reason);
        break;
    case WY_DECIDE_END_QUARANTINE:
        wy_store_quarantine_worker(store, decision->worker, NULL);
        break;
    case WY_DECIDE_HELP:
        wy_store_add_helper(store, decision->attempt, decision->job, decision->worker);
        break;
    case WY_DECIDE_END_HELP:
        g_assert(result);
        wy_store_set_outcome(store, decision->attempt,
                             result->fault ? WY_OUTCOME_FAILED : WY_OUTCOME_PASSED, result);
        break;
    case WY_DECIDE_CANCEL_HELP:
        wy_store_set_outcome(store, decision->attempt, WY_OUTCOME_CANCELLED, NULL);
        break;
    case WY_DECIDE_DROP:
    case WY_DECIDE_GRANT:
    case WY_DECIDE_REFUSE:
        break;
    }
}

/* Cells that wait for other cells. */

static void wake(WyStore *store, const WyRelease *release, WyCell *cell)
{
    int64_t job = wy_store_open_job_of(store, cell->release, cell->id);
    if (job) {
        if (wy_stage_is_remote(cell->stage) && wy_dependencies_await(store, cell, cell->stage))
            wy_store_close_job(store, job);
    } else if (cell->stage == WY_STAGE_SNAPSHOT) {
        wy_reuse_start_cell(store, release, cell);
    } else if (cell->stage != WY_STAGE_PUBLISH) {
        wy_transition_to(store, cell, cell->stage);
    } else {
        g_autoptr(WyWheel) wheel = wy_store_wheel(store, cell->wheel);
        if (wheel)
            wy_publication_admit(store, release, cell, wheel);
    }
}

/* Moves on the cells whose wait is over, and says whether there were any. */
static bool wake_due_cells(WyStore *store)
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

/* Fails the release's cells that wait for another release, which is not going to run. */
static void give_up_waiting(WyStore *store, int64_t release)
{
    g_autoptr(GPtrArray) cells = wy_waits_on_other_releases(store, release);
    WY_EACH (WyCell, cell, cells) {
        g_autofree char *reason = g_strconcat(
            cell->reason, ", but no coordinator runs; finish that release, or cancel it", NULL);
        wy_cell_set_state(cell, WY_CELL_FAILED, WY_FAULT_FARM, reason);
        wy_cell_save(store, cell);
    }
}

/* The scheduler's events. */

static void tell(const WyDispatcher *dispatcher, const WyEvent *event, int64_t now,
                 GPtrArray *decisions)
{
    guint at = decisions->len;
    wy_scheduler_step(dispatcher->sched, event, now, decisions);
    for (; at < decisions->len; at++)
        record(dispatcher, decisions->pdata[at], event->result);
}

/* Returns whether there was anything to tell. */
static bool catch_up(WyDispatcher *dispatcher, int64_t now, GPtrArray *decisions)
{
    bool woke = wake_due_cells(dispatcher->store);
    if (dispatcher->release > 0)
        give_up_waiting(dispatcher->store, dispatcher->release);

    g_autoptr(GArray) closed = wy_store_take_closed_jobs(dispatcher->store);
    for (guint i = 0; i < closed->len; i++)
        tell(dispatcher,
             &(WyEvent){.kind = WY_EVENT_CANCEL, .job_id = g_array_index(closed, int64_t, i)}, now,
             decisions);

    g_autoptr(GPtrArray) jobs =
        wy_store_open_jobs(dispatcher->store, dispatcher->last_job, dispatcher->release);
    WY_EACH (const WyJob, job, jobs) {
        tell(dispatcher, &(WyEvent){.kind = WY_EVENT_JOB, .job = job}, now, decisions);
        dispatcher->last_job = job->id;
    }
    return woke || closed->len || jobs->len;
}

static void note_worker(WyStore *store, const WyEvent *event)
{
    if (event->capabilities && !event->capabilities->local)
        wy_store_worker_joined(store, event->capabilities);
    else if (event->capabilities && event->kind == WY_EVENT_JOIN) /* the coordinator starts */
        wy_store_cancel_helpers(store);
    if (event->kind == WY_EVENT_LEAVE)
        wy_store_worker_left(store, event->worker);
    if (event->kind == WY_EVENT_LEAVE && event->for_good)
        wy_store_stop_expecting_worker(store, event->worker);
}

/* A result may open and close other cells' jobs, so nothing starts until those have been told. */
GPtrArray *wy_dispatch_step(WyDispatcher *dispatcher, const WyEvent *event, int64_t now_ms,
                            GError **error)
{
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    wy_store_begin(dispatcher->store);
    catch_up(dispatcher, now_ms, decisions);
    if (event) {
        note_worker(dispatcher->store, event);
        tell(dispatcher, event, now_ms, decisions);
    }
    do {
        while (catch_up(dispatcher, now_ms, decisions))
            continue;
        tell(dispatcher, &(WyEvent){.kind = WY_EVENT_PLACE}, now_ms, decisions);
    } while (catch_up(dispatcher, now_ms, decisions));
    return wy_store_commit(dispatcher->store, error) ? g_steal_pointer(&decisions) : NULL;
}
