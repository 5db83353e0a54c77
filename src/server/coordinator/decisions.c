/* From the scheduler's decisions, once they are committed, to their effects (I3). */
#include "private.h"

#include "wheelyard/util/base/log.h"

#include <inttypes.h>

static void start(WyCoordinator *c, const WyDecision *decision)
{
    g_autoptr(WyJobSpec) spec = wy_pipeline_job_spec(c->store, decision->job, decision->attempt);
    if (!wy_coordinator_check(c))
        return;
    spec->max_jobs = decision->max_jobs;
    spec->helps = decision->kind == WY_DECIDE_HELP;
    g_autofree char *cell =
        spec->target.torch ? wy_build_config_id(&spec->target) : g_strdup("source");
    wy_log("attempt %" PRId64 ": %s %s %s, on %s", spec->attempt,
           spec->helps ? "help" : wy_stage_names[spec->stage], spec->project, cell,
           decision->worker);
    if (wy_stage_is_remote(spec->stage))
        wy_workers_send(c, decision->worker,
                        &(WyMessage){WY_MESSAGE_START, .attempt = spec->attempt, .order = spec});
    else
        wy_local_attempts_start(c, spec);
}

static void act(WyCoordinator *c, const WyDecision *decision, const WyResult *result)
{
    int64_t attempt = decision->attempt;
    switch (decision->kind) {
    case WY_DECIDE_START:
    case WY_DECIDE_HELP:
        start(c, decision);
        break;
    case WY_DECIDE_RESUME:
        wy_workers_send(c, decision->worker,
                        &(WyMessage){WY_MESSAGE_RESUME, .attempt = attempt,
                                     .offset = wy_store_log_size(c->store, attempt)});
        break;
    case WY_DECIDE_DROP:
        if (wy_equal(decision->worker, WY_LOCAL_WORKER))
            wy_local_attempts_drop(c, attempt);
        wy_uploads_forget(c, decision->worker, attempt);
        wy_workers_send(c, decision->worker, &(WyMessage){WY_MESSAGE_DROP, .attempt = attempt});
        break;
    case WY_DECIDE_ACCEPT:
    case WY_DECIDE_RETRY:
    case WY_DECIDE_END_HELP:
        g_assert(result);
        wy_log("attempt %" PRId64 ": %s", attempt, result->fault ? result->reason : "passed");
        break;
    case WY_DECIDE_LOSE:
    case WY_DECIDE_ABANDON:
        wy_log("attempt %" PRId64 ": lost", attempt);
        break;
    case WY_DECIDE_HAND_OVER:
        wy_log("attempt %" PRId64 ": handed over", attempt);
        break;
    case WY_DECIDE_QUARANTINE:
    case WY_DECIDE_END_QUARANTINE:
        wy_log("worker %s is %s quarantine", decision->worker,
               decision->kind == WY_DECIDE_END_QUARANTINE ? "out of" : "in");
        break;
    case WY_DECIDE_GRANT:
    case WY_DECIDE_REFUSE:
        wy_workers_send(c, decision->worker,
                        &(WyMessage){WY_MESSAGE_REPLY, .attempt = attempt,
                                     .request = decision->request,
                                     .size = decision->kind == WY_DECIDE_GRANT ? 0 : -1});
        break;
    case WY_DECIDE_CANCEL_HELP:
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
        wy_dispatch_step(&c->dispatcher, event, (int64_t)uv_now(c->loop), &error);
    if (!decisions) {
        wy_coordinator_halt(c, error);
        return;
    }
    /* Only now, so that a worker that has been welcomed is in every later read. */
    if (event && event->kind == WY_EVENT_JOIN)
        wy_workers_send(c, event->capabilities->name,
                        &(WyMessage){WY_MESSAGE_WELCOME, .farm = c->farm});
    WY_EACH (const WyDecision, decision, decisions)
        act(c, decision, event ? event->result : NULL);
}
