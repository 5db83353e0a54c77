/* The helpers that every other file of the scheduler uses. */
#include "private.h"

static const WyField wy_job_fields[] = {
    WY_FIELD(WyJob, id),
    WY_FIELD(WyJob, release),
    WY_FIELD(WyJob, cell),
    WY_STRUCT(WyJob, demand, wy_job_requirements_type),
    WY_FIELD(WyJob, faults),
    WY_FIELD(WyJob, failed_on),
    WY_FIELD(WyJob, max_jobs),
    WY_FIELD(WyJob, attempt),
    WY_FIELD(WyJob, worker),
    WY_FIELD(WyJob, ran_ms),
    WY_FIELD(WyJob, leased),
    WY_FIELD(WyJob, handovers),
    WY_FIELD(WyJob, project),
    WY_FIELD(WyJob, share),
    {0},
};
WY_DEFINE_RECORD(WyJob, wy_job);

bool wy_worker_is_in_service(const Worker *worker)
{
    return !worker->drained && !worker->quarantine_ends;
}

static void decision_free(void *pointer)
{
    WyDecision *decision = pointer;
    g_free(decision->worker);
    g_free(decision->why);
    g_free(decision);
}

GPtrArray *wy_decisions_new(void)
{
    return g_ptr_array_new_with_free_func(decision_free);
}

WyDecision *wy_scheduler_decide(WyScheduler *scheduler, WyDecisionKind kind, const WyJob *record)
{
    WyDecision *decision = g_new(WyDecision, 1);
    *decision = (WyDecision){.kind = kind,
                             .job = record->id,
                             .attempt = record->attempt,
                             .max_jobs = record->max_jobs,
                             .worker = g_strdup(record->worker)};
    g_ptr_array_add(scheduler->decisions, decision);
    return decision;
}

int64_t wy_scheduler_set_timer(WyScheduler *scheduler, int64_t at)
{
    scheduler->next_timer = MIN(scheduler->next_timer, at);
    return at;
}

static gboolean collect(void *id, void *job, void *jobs)
{
    g_ptr_array_add(jobs, job);
    return false;
}

GPtrArray *wy_scheduler_jobs(const WyScheduler *scheduler)
{
    GPtrArray *jobs = g_ptr_array_sized_new((guint)g_tree_nnodes(scheduler->jobs));
    g_tree_foreach(scheduler->jobs, collect, jobs);
    return jobs;
}
