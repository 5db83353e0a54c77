/*
 * A worker that has no build helps with one, and is recalled when a job wants its slot. It then
 * finishes the files that it is compiling, so that none is compiled twice.
 */
#include "private.h"

/* This looks at every pair, so it is not done at every step. */
#define REVIEW_MS 1000

static void recall(WyScheduler *scheduler, Helper *helper)
{
    if (!helper->leave_by)
        helper->leave_by = scheduler->now + (helper->has_compiled ? WY_RECALL_MS : 0);
}

/* A helper that is leaving already makes room soonest, and then one that has nothing to finish. */
static int readiness(const Helper *helper)
{
    return helper->leave_by ? 2 : !helper->has_compiled;
}

/* Each waiting job takes one of `helpers` off the list. */
static void recall_for_jobs(WyScheduler *scheduler, GPtrArray *helpers)
{
    EACH_JOB (job, scheduler) {
        if (!job->position || job->record->demand.stage != WY_STAGE_BUILD)
            continue;
        Helper *chosen = NULL;
        WY_EACH (Helper, helper, helpers)
            if ((!chosen || readiness(helper) > readiness(chosen)) &&
                wy_place_may_start(scheduler, job, helper->worker))
                chosen = helper;
        if (chosen && g_ptr_array_remove(helpers, chosen))
            recall(scheduler, chosen);
    }
}

static void recall_helpers(WyScheduler *scheduler)
{
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    WY_EACH (const Worker, worker, scheduler->workers)
        if (worker->helper)
            g_ptr_array_add(helpers, worker->helper);
    if (helpers->len)
        recall_for_jobs(scheduler, helpers);
    WY_EACH (const Worker, worker, scheduler->workers) {
        Helper *helper = worker->helper;
        if (helper && !wy_worker_is_in_service(worker))
            recall(scheduler, helper);
        if (helper && helper->leave_by && helper->leave_by <= scheduler->now)
            wy_helper_cancel(scheduler, helper);
    }
}

/* The build with the fewest helpers; among equals, the one that began first. */
static Job *neediest(const WyScheduler *scheduler, const Worker *worker, bool warm)
{
    Job *chosen = NULL;
    WY_EACH (Job, job, scheduler->split_jobs)
        if ((!chosen || job->split->helpers->len < chosen->split->helpers->len) &&
            (!warm || wy_strings_has(worker->capabilities->warm, job->stack_id)) &&
            wy_helpers_room(scheduler, job, worker))
            chosen = job;
    return chosen;
}

static void recruit(WyScheduler *scheduler, bool warm)
{
    WY_EACH (Worker, worker, scheduler->workers) {
        Job *job = worker->busy[WY_STAGE_BUILD] ? NULL : neediest(scheduler, worker, warm);
        if (job)
            wy_helper_start(scheduler, job, worker);
    }
}

void wy_idle_workers_review(WyScheduler *scheduler)
{
    if (scheduler->split_jobs->len == 0 || scheduler->now < scheduler->next_review)
        return;
    scheduler->next_review = scheduler->now + REVIEW_MS;
    recall_helpers(scheduler);
    wy_place_all(scheduler);
    recruit(scheduler, true); /* those that have the environment at hand start soonest */
    recruit(scheduler, false);
}
