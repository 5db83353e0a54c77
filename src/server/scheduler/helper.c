/* A helper's start and end. Whatever becomes of it, it counts against no job and no worker. */
#include "private.h"

/* A build that has let this many helpers down gets no more. */
#define MAX_FUTILE 3

static WyDecision *decide(WyScheduler *scheduler, WyDecisionKind kind, const Helper *helper)
{
    return wy_scheduler_decide(scheduler, kind,
                               &(WyJob){.id = helper->job->record->id,
                                        .attempt = helper->attempt,
                                        .max_jobs = helper->job->record->max_jobs,
                                        .worker = helper->worker->capabilities->name});
}

Helper *wy_helper_find(const WyScheduler *scheduler, const char *worker, int64_t attempt)
{
    const Worker *known = g_hash_table_lookup(scheduler->by_name, worker);
    return known && known->helper && known->helper->attempt == attempt ? known->helper : NULL;
}

void wy_helper_start(WyScheduler *scheduler, Job *job, Worker *worker)
{
    worker->helper = g_new(Helper, 1);
    *worker->helper = (Helper){++scheduler->last_attempt, job, worker};
    worker->busy[WY_STAGE_BUILD]++;
    g_ptr_array_add(job->split->helpers, worker->helper);
    decide(scheduler, WY_DECIDE_HELP, worker->helper);
}

static void end(WyScheduler *scheduler, Helper *helper, WyDecisionKind how)
{
    Worker *worker = helper->worker;
    decide(scheduler, how, helper);
    decide(scheduler, WY_DECIDE_DROP, helper);
    wy_claims_release(scheduler, helper->job, helper->attempt, 0);
    g_ptr_array_remove(helper->job->split->helpers, helper);
    worker->busy[WY_STAGE_BUILD]--;
    worker->has_new_slot[WY_STAGE_BUILD] = true;
    g_clear_pointer(&worker->helper, g_free);
}

void wy_helper_cancel(WyScheduler *scheduler, Helper *helper)
{
    end(scheduler, helper, WY_DECIDE_CANCEL_HELP);
}

void wy_helper_finish(WyScheduler *scheduler, Helper *helper)
{
    Split *split = helper->job->split;
    const char *worker = helper->worker->capabilities->name;
    bool was_recalled = helper->leave_by;
    end(scheduler, helper, WY_DECIDE_END_HELP);
    if (!was_recalled && wy_claims_left(split))
        wy_strings_add(split->tried, worker);
}

void wy_helpers_cancel_all(WyScheduler *scheduler, Job *job)
{
    if (!job->split)
        return;
    while (job->split->helpers->len)
        wy_helper_cancel(scheduler, job->split->helpers->pdata[0]);
    wy_claims_end(scheduler, job);
}

static int64_t compilers_of(const Worker *worker)
{
    return CLAMP(worker->capabilities->cores / worker->capabilities->slots, 1, WY_MAX_CLAIMS);
}

int64_t wy_helpers_room(const WyScheduler *scheduler, const Job *job, const Worker *worker)
{
    const Split *split = job->split;
    const WyCapabilities *offer = worker->capabilities;
    if (!job->record->leased || scheduler->now < split->help_from ||
        split->tried->len >= MAX_FUTILE || wy_strings_has(split->tried, offer->name) ||
        !worker->has_cache || wy_worker_grade(worker, job) < CAPABLE ||
        (offer->memory && offer->memory < job->record->demand.memory) ||
        (job->worker && !wy_equal(job->worker->capabilities->image, offer->image)))
        return 0;
    int64_t left = wy_claims_left(split);
    WY_EACH (const Helper, helper, split->helpers)
        left -= compilers_of(helper->worker);
    int64_t useful = (left + compilers_of(worker) - 1) / compilers_of(worker);
    return CLAMP(useful, 0, WY_MAX_HELPERS - (int64_t)split->helpers->len);
}
