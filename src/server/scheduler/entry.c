/* A job's moves between the queue and a worker. */
#include "private.h"

#define BACKOFF_MS 1000

void wy_entry_set_attempt(WyScheduler *sched, Entry *entry, int64_t attempt, const char *worker)
{
    g_hash_table_remove(sched->attempts, &entry->job->attempt);
    entry->job->attempt = attempt;
    wy_set(&entry->job->worker, worker);
    if (attempt)
        g_hash_table_insert(sched->attempts, &entry->job->attempt, entry);
}

static void set_leased(Entry *entry, bool leased)
{
    entry->share->running[entry->job->demand.stage] += leased - entry->job->leased;
    entry->job->leased = leased;
}

static void set_holder(Entry *entry, Worker *worker)
{
    const WyJobRequirements *requirements = &entry->job->demand;
    if (entry->holder) {
        entry->holder->busy[requirements->stage]--;
        entry->holder->reserved_memory -= requirements->memory;
        entry->holder->hungry[requirements->stage] = true;
    }
    if ((entry->holder = worker)) {
        worker->busy[requirements->stage]++;
        worker->reserved_memory += requirements->memory;
    }
}

void wy_entry_lease(WyScheduler *sched, Entry *entry, Worker *worker)
{
    wy_place_dequeue(sched, entry);
    set_leased(entry, true);
    set_holder(entry, worker);
    wy_cache_group_started(sched, entry);
}

void wy_entry_start(WyScheduler *sched, Entry *entry, Worker *worker)
{
    wy_entry_set_attempt(sched, entry, ++sched->last_attempt, worker->capabilities->name);
    entry->started_at = sched->now;
    wy_scheduler_decide(sched, WY_DECIDE_START, entry->job);
    wy_entry_lease(sched, entry, worker);
}

void wy_entry_await_holder(WyScheduler *sched, Entry *entry)
{
    int64_t grace = CLAMP((sched->now - entry->started_at) / 4, WY_LEASE_MS, WY_MAX_LEASE_MS);
    set_holder(entry, NULL);
    entry->expires = wy_scheduler_alarm(sched, sched->now + grace);
}

void wy_entry_detach(WyScheduler *sched, Entry *entry, const WyResult *result)
{
    const Worker *holder = entry->holder;
    wy_place_dequeue(sched, entry);
    set_leased(entry, false);
    set_holder(entry, NULL);
    wy_cache_group_ended(sched, entry, holder, result);
}

void wy_entry_enqueue(WyScheduler *sched, Entry *entry)
{
    int64_t faults = MIN(entry->job->faults, WY_MAX_FAULTS);
    entry->not_before = faults ? wy_scheduler_alarm(sched, sched->now + (BACKOFF_MS << faults)) : 0;
    wy_place_enqueue(sched, entry);
}

void wy_entry_forget(WyScheduler *sched, Entry *entry)
{
    Share *share = entry->share;
    wy_entry_set_attempt(sched, entry, 0, NULL);
    wy_cache_group_leave(sched, entry);
    g_tree_remove(sched->entries, &entry->job->id);
    wy_job_free(entry->job);
    g_free(entry->cell);
    g_free(entry->why);
    g_free(entry);
    if (--share->entries == 0)
        g_ptr_array_remove(sched->shares, share);
}

bool wy_entry_count_fault(WyJob *job)
{
    wy_strings_add_once(job->failed_on, job->worker);
    return ++job->faults < WY_MAX_FAULTS;
}

void wy_entry_lose(WyScheduler *sched, Entry *entry)
{
    wy_entry_detach(sched, entry, NULL);
    bool again = wy_entry_count_fault(entry->job);
    wy_scheduler_decide(sched, again ? WY_DECIDE_LOSE : WY_DECIDE_ABANDON, entry->job);
    (again ? wy_entry_enqueue : wy_entry_forget)(sched, entry);
}

void wy_share_free(void *pointer)
{
    Share *share = pointer;
    for (int stage = 0; stage < STAGES; stage++)
        g_sequence_free(share->queues[stage]);
    g_free(share);
}

static Share *share_of(WyScheduler *sched, int64_t release)
{
    guint place = 0;
    WY_EACH (Share, share, sched->shares) {
        if (share->release == release)
            return share;
        place += share->release < release;
    }
    Share *share = g_new0(Share, 1);
    share->release = release;
    for (int stage = 0; stage < STAGES; stage++)
        share->queues[stage] = g_sequence_new(NULL);
    g_ptr_array_insert(sched->shares, (int)place, share);
    return share;
}

void wy_entry_add(WyScheduler *sched, const WyJob *job)
{
    const WyBuildConfig *config = &job->demand.target;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){wy_record_copy(&wy_job_type, job),
                     config->torch ? wy_build_config_stack_id(config) : g_strdup(""),
                     share_of(sched, job->release), .started_at = sched->now - job->ran_ms};
    entry->share->entries++;
    entry->share->running[job->demand.stage] += job->leased;
    g_tree_insert(sched->entries, &entry->job->id, entry);
    wy_entry_set_attempt(sched, entry, job->attempt, job->worker);
    wy_cache_group_join(sched, entry);
    (job->leased ? wy_entry_await_holder : wy_entry_enqueue)(sched, entry);
}
