/* From the scheduler's decisions, once they are committed, to their effects (I3). */
#include "wheelyard/server/coordinator/private.h"

#include "wheelyard/util/base/log.h"

#include "wheelyard/server/db/history.h"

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

/* Less than the usual allowance may only mean that the last build had few files to compile. */
static void heed_measured_memory(WyCoordinator *c, WyOrder *order)
{
    int64_t *allowance = &order->recipe.build.memory_per_job;
    if (order->stage != WY_STAGE_BUILD || *allowance)
        return;
    g_autoptr(WyMeasure) last =
        wy_store_measure_of(c->store, order->project, order->stage, &order->target);
    if (last && last->memory > WY_DEFAULT_MEMORY_PER_JOB)
        *allowance = last->memory;
}

static void start(WyCoordinator *c, const WyDecision *decision)
{
    g_autoptr(WyOrder) order = wy_pipeline_order(c->store, decision->job, decision->attempt);
    if (!wy_coordinator_check(c))
        return;
    order->max_jobs = decision->max_jobs;
    heed_measured_memory(c, order);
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
    switch (decision->kind) {
    case WY_DECIDE_START:
        start(c, decision);
        break;
    case WY_DECIDE_RESUME:
        wy_peers_send(c, decision->worker,
                      &(WyMessage){WY_MESSAGE_RESUME, .attempt = attempt,
                                   .offset = wy_store_log_size(c->store, attempt)});
        break;
    case WY_DECIDE_DROP:
        if (wy_equal(decision->worker, WY_LOCAL_WORKER))
            wy_tasks_drop(c, attempt);
        wy_uploads_forget(c, decision->worker, attempt);
        wy_peers_send(c, decision->worker, &(WyMessage){WY_MESSAGE_DROP, .attempt = attempt});
        break;
    case WY_DECIDE_ACCEPT:
    case WY_DECIDE_RETRY:
        g_assert(result);
        wy_log("attempt %" PRId64 ": %s", attempt, result->fault ? result->reason : "passed");
        break;
    case WY_DECIDE_LOSE:
    case WY_DECIDE_ABANDON:
        wy_log("attempt %" PRId64 ": lost", attempt);
        break;
    case WY_DECIDE_QUARANTINE:
    case WY_DECIDE_PARDON:
        wy_log("worker %s is %s quarantine", decision->worker,
               decision->kind == WY_DECIDE_PARDON ? "out of" : "in");
        break;
    case WY_DECIDE_EXPLAIN:
        break;
    }
}

/* If the store fails, workers keep their results for the next start. */
void wy_coordinator_step(WyCoordinator *c, const WyEvent *event)
{
    if (c->halted)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) decisions =
        wy_ledger_step(&c->ledger, event, (int64_t)uv_now(c->loop), &error);
    if (!decisions) {
        halt(c, error);
        return;
    }
    WY_EACH (const WyDecision, decision, decisions)
        act(c, decision, event ? event->result : NULL);
}
