/* From the scheduler's decisions to their effects: first one transaction, then the messages (I3).
 */
#include "private.h"

#include "wheelyard/base/log.h"

#include <inttypes.h>

static void halt(WyCoordinator *c, const GError *error)
{
    bool first = !c->halted;
    c->halted = true;
    if (first)
        c->options.failed(c->options.context, error);
}

bool wy_coordinator_check(WyCoordinator *c)
{
    g_autoptr(GError) error = NULL;
    if (!wy_store_check(c->store, &error))
        halt(c, error);
    return !c->halted;
}

static void record_loss(WyCoordinator *c, const WyDecision *decision)
{
    g_autoptr(WyResult) result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s was lost while it worked on this",
                        decision->worker);
    wy_store_set_outcome(c->store, decision->attempt, WY_OUTCOME_LOST, result);
    if (decision->kind == WY_DECIDE_ABANDON)
        wy_pipeline_finish(c->store, decision->job, decision->attempt, result);
    else
        wy_pipeline_show(c->store, decision->job, WY_CELL_QUEUED, result->reason);
}

static void record_result(WyCoordinator *c, const WyDecision *decision, const WyResult *result)
{
    wy_store_set_outcome(c->store, decision->attempt,
                         result->fault ? WY_OUTCOME_FAILED : WY_OUTCOME_PASSED, result);
    g_autofree char *again = g_strconcat("to be tried again: ", result->reason, NULL);
    if (decision->kind == WY_DECIDE_ACCEPT)
        wy_pipeline_finish(c->store, decision->job, decision->attempt, result);
    else
        wy_pipeline_show(c->store, decision->job, WY_CELL_QUEUED, again);
}

/* A `build` has one worker and will get no other, so what that one cannot do is not left waiting.
 */
static void record_wait(WyCoordinator *c, const WyDecision *decision, GArray *given_up)
{
    if (c->attached && decision->why && g_hash_table_size(c->peers) > 0) {
        wy_pipeline_give_up(c->store, decision->job, decision->why);
        g_array_append_val(given_up, decision->job);
    } else {
        wy_pipeline_show(c->store, decision->job, WY_CELL_QUEUED, decision->why);
    }
}

static void record(WyCoordinator *c, const WyDecision *decision, const WyResult *result,
                   GArray *given_up)
{
    switch (decision->kind) {
    case WY_DECIDE_START:
        wy_store_add_attempt(c->store, decision->attempt, decision->job, decision->worker);
        wy_pipeline_show(c->store, decision->job, WY_CELL_RUNNING, NULL);
        break;
    case WY_DECIDE_RESUME:
        wy_store_set_outcome(c->store, decision->attempt, WY_OUTCOME_RUNNING, NULL);
        wy_pipeline_show(c->store, decision->job, WY_CELL_RUNNING, NULL);
        break;
    case WY_DECIDE_ACCEPT:
    case WY_DECIDE_RETRY:
        g_assert(result);
        record_result(c, decision, result);
        break;
    case WY_DECIDE_LOSE:
    case WY_DECIDE_ABANDON:
        record_loss(c, decision);
        break;
    case WY_DECIDE_EXPLAIN:
        record_wait(c, decision, given_up);
        break;
    case WY_DECIDE_DROP:
        break;
    }
}

static void start(WyCoordinator *c, const WyDecision *decision)
{
    g_autoptr(WyOrder) order = wy_pipeline_order(c->store, decision->job, decision->attempt);
    if (!wy_coordinator_check(c))
        return;
    g_autofree char *cell = order->target.torch ? wy_target_id(&order->target) : g_strdup("source");
    wy_log("attempt %" PRId64 ": %s %s %s, on %s", order->attempt, wy_stage_names[order->stage],
           order->project, cell, decision->worker);
    if (wy_stage_is_remote(order->stage))
        wy_peers_send(c, decision->worker,
                      &(WyMessage){WY_MESSAGE_START, .attempt = order->attempt, .order = order});
    else
        wy_tasks_start(c, order);
}

static void act(WyCoordinator *c, const WyDecision *decision, const WyResult *result)
{
    int64_t attempt = decision->attempt;
    if (decision->kind == WY_DECIDE_START) {
        start(c, decision);
    } else if (decision->kind == WY_DECIDE_RESUME) {
        int64_t offset = wy_store_log_size(c->store, attempt);
        wy_peers_send(c, decision->worker,
                      &(WyMessage){WY_MESSAGE_RESUME, .attempt = attempt, .offset = offset});
    } else if (decision->kind == WY_DECIDE_DROP && wy_equal(decision->worker, WY_LOCAL_WORKER)) {
        wy_tasks_drop(c, attempt);
    } else if (decision->kind == WY_DECIDE_DROP) {
        wy_uploads_forget(c, attempt);
        wy_peers_send(c, decision->worker, &(WyMessage){WY_MESSAGE_DROP, .attempt = attempt});
    } else if (decision->kind != WY_DECIDE_EXPLAIN) {
        bool lost = decision->kind == WY_DECIDE_LOSE || decision->kind == WY_DECIDE_ABANDON;
        wy_log("attempt %" PRId64 ": %s", attempt,
               lost            ? "lost"
               : result->fault ? result->reason
                               : "passed");
    }
}

static void carry_out(WyCoordinator *c, const GPtrArray *decisions, const WyResult *result)
{
    if (decisions->len == 0)
        return;
    g_autoptr(GArray) given_up = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GError) error = NULL;
    wy_store_begin(c->store);
    WY_EACH (const WyDecision, decision, decisions)
        record(c, decision, result, given_up);
    if (!wy_store_commit(c->store, &error)) {
        /* The scheduler is now ahead of the store. Workers keep their results for the next start.
         */
        halt(c, error);
        return;
    }
    WY_EACH (const WyDecision, decision, decisions)
        act(c, decision, result);
    wy_coordinator_catch_up(c, given_up);
}

void wy_coordinator_step(WyCoordinator *c, const WyEvent *event, const WyResult *result)
{
    if (c->halted)
        return;
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    wy_sched_step(c->sched, event, (int64_t)uv_now(c->loop), decisions);
    carry_out(c, decisions, result);
}

void wy_coordinator_catch_up(void *context, const GArray *cancelled_jobs)
{
    WyCoordinator *c = context;
    if (c->halted || (c->attached && !c->release))
        return;
    g_autoptr(GPtrArray) jobs = wy_store_open_jobs(c->store, c->last_job, c->release);
    if (!wy_coordinator_check(c))
        return;

    int64_t now = (int64_t)uv_now(c->loop);
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    for (guint i = 0; cancelled_jobs && i < cancelled_jobs->len; i++)
        wy_sched_step(
            c->sched,
            &(WyEvent){WY_EVENT_CANCEL, .job_id = g_array_index(cancelled_jobs, int64_t, i)}, now,
            decisions);
    WY_EACH (const WyJob, job, jobs) {
        wy_sched_step(c->sched, &(WyEvent){WY_EVENT_JOB, job}, now, decisions);
        c->last_job = job->id;
    }
    if (jobs->len)
        wy_sched_step(c->sched, &(WyEvent){WY_EVENT_TICK}, now, decisions);
    carry_out(c, decisions, NULL);
}
