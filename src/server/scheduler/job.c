/* A job's moves between the queue and a worker. */
#include "private.h"

#define BACKOFF_MS 1000

void wy_job_set_attempt(WyScheduler *scheduler, Job *job, int64_t attempt, const char *worker)
{
    g_hash_table_remove(scheduler->attempts, &job->record->attempt);
    job->record->attempt = attempt;
    wy_set(&job->record->worker, worker);
    if (attempt)
        g_hash_table_insert(scheduler->attempts, &job->record->attempt, job);
}

static void set_leased(Job *job, bool leased)
{
    wy_share_count_running(job->share, job->record->demand.stage, leased - job->record->leased);
    job->record->leased = leased;
}

static void set_worker(Job *job, Worker *worker)
{
    const WyJobRequirements *requirements = &job->record->demand;
    if (job->worker) {
        job->worker->busy[requirements->stage]--;
        job->worker->reserved_memory -= requirements->memory;
        job->worker->has_new_slot[requirements->stage] = true;
    }
    if ((job->worker = worker)) {
        worker->busy[requirements->stage]++;
        worker->reserved_memory += requirements->memory;
    }
}

void wy_job_lease(WyScheduler *scheduler, Job *job, Worker *worker)
{
    wy_queue_remove(scheduler, job);
    set_leased(job, true);
    set_worker(job, worker);
    wy_cache_group_started(scheduler, job);
}

void wy_job_start(WyScheduler *scheduler, Job *job, Worker *worker)
{
    wy_job_set_attempt(scheduler, job, ++scheduler->last_attempt, worker->capabilities->name);
    job->started_at = scheduler->now;
    wy_share_take_turn(scheduler, job->share, job->record->demand.stage);
    wy_scheduler_decide(scheduler, WY_DECIDE_START, job->record);
    wy_job_lease(scheduler, job, worker);
}

void wy_job_await_worker(WyScheduler *scheduler, Job *job)
{
    int64_t grace = CLAMP((scheduler->now - job->started_at) / 4, WY_LEASE_MS, WY_MAX_LEASE_MS);
    wy_claims_release(scheduler, job, job->record->attempt, 0);
    set_worker(job, NULL);
    job->expires = wy_scheduler_set_timer(scheduler, scheduler->now + grace);
}

void wy_job_detach(WyScheduler *scheduler, Job *job, const WyResult *result)
{
    wy_claims_release(scheduler, job, job->record->attempt, 0);
    wy_queue_remove(scheduler, job);
    set_leased(job, false);
    set_worker(job, NULL);
    wy_cache_group_ended(scheduler, job, result);
}

void wy_job_enqueue(WyScheduler *scheduler, Job *job)
{
    int64_t faults = MIN(job->record->faults, WY_MAX_FAULTS);
    job->not_before =
        faults ? wy_scheduler_set_timer(scheduler, scheduler->now + (BACKOFF_MS << faults)) : 0;
    wy_queue_add(scheduler, job);
}

void wy_job_remove(WyScheduler *scheduler, Job *job)
{
    Share *share = job->share;
    wy_helpers_cancel_all(scheduler, job);
    wy_job_set_attempt(scheduler, job, 0, NULL);
    wy_cache_group_leave(scheduler, job);
    g_tree_remove(scheduler->jobs, &job->record->id);
    wy_job_free(job->record);
    g_free(job->stack_id);
    g_free(job->why);
    g_free(job);
    if (--share->jobs == 0)
        g_ptr_array_remove(scheduler->shares, share);
}

bool wy_job_count_fault(WyJob *record)
{
    wy_strings_add_once(record->failed_on, record->worker);
    return ++record->faults < WY_MAX_FAULTS;
}

void wy_job_lose(WyScheduler *scheduler, Job *job)
{
    wy_job_detach(scheduler, job, NULL);
    bool again = wy_job_count_fault(job->record);
    wy_scheduler_decide(scheduler, again ? WY_DECIDE_LOSE : WY_DECIDE_ABANDON, job->record);
    (again ? wy_job_enqueue : wy_job_remove)(scheduler, job);
}

void wy_job_hand_over(WyScheduler *scheduler, Job *job)
{
    if (job->record->handovers >= WY_MAX_HANDOVERS) {
        wy_job_lose(scheduler, job);
        return;
    }
    job->record->handovers++;
    wy_job_detach(scheduler, job, NULL);
    wy_scheduler_decide(scheduler, WY_DECIDE_HAND_OVER, job->record);
    wy_job_set_attempt(scheduler, job, 0, NULL);
    wy_job_enqueue(scheduler, job);
}

void wy_job_add(WyScheduler *scheduler, const WyJob *record)
{
    const WyBuildConfig *config = &record->demand.target;
    Job *job = g_new(Job, 1);
    *job = (Job){.record = wy_record_copy(&wy_job_type, record),
                 .stack_id = config->torch ? wy_build_config_stack_id(config) : g_strdup(""),
                 .share = wy_share_join(scheduler, record),
                 .started_at = scheduler->now - record->ran_ms};
    g_tree_insert(scheduler->jobs, &job->record->id, job);
    wy_job_set_attempt(scheduler, job, record->attempt, record->worker);
    wy_cache_group_join(scheduler, job);
    (record->leased ? wy_job_await_worker : wy_job_enqueue)(scheduler, job);
}
