/* What each event does. */
#include "private.h"

static const WyField wy_job_fields[] = {
    WY_FIELD(WyJob, id),       WY_FIELD(WyJob, release),
    WY_FIELD(WyJob, cell),     WY_STRUCT(WyJob, demand, wy_job_requirements_type),
    WY_FIELD(WyJob, faults),   WY_FIELD(WyJob, failed_on),
    WY_FIELD(WyJob, max_jobs), WY_FIELD(WyJob, attempt),
    WY_FIELD(WyJob, worker),   WY_FIELD(WyJob, ran_ms),
    WY_FIELD(WyJob, leased),   {0},
};
WY_DEFINE_RECORD(WyJob, wy_job);

static void worker_free(void *pointer)
{
    Worker *worker = pointer;
    wy_capabilities_free(worker->capabilities);
    g_ptr_array_unref(worker->learnt);
    g_free(worker);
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

WyDecision *wy_scheduler_decide(WyScheduler *sched, WyDecisionKind kind, const WyJob *job)
{
    WyDecision *decision = g_new(WyDecision, 1);
    *decision = (WyDecision){kind, job->id, job->attempt, job->max_jobs, g_strdup(job->worker)};
    g_ptr_array_add(sched->out, decision);
    return decision;
}

static void tell(WyScheduler *sched, WyDecisionKind kind, const char *worker, int64_t attempt)
{
    wy_scheduler_decide(sched, kind, &(WyJob){.attempt = attempt, .worker = (char *)worker});
}

int64_t wy_scheduler_alarm(WyScheduler *sched, int64_t at)
{
    sched->next_alarm = MIN(sched->next_alarm, at);
    return at;
}

static gboolean collect(void *id, void *entry, void *entries)
{
    g_ptr_array_add(entries, entry);
    return false;
}

GPtrArray *wy_scheduler_entries(const WyScheduler *sched)
{
    GPtrArray *entries = g_ptr_array_sized_new((guint)g_tree_nnodes(sched->entries));
    g_tree_foreach(sched->entries, collect, entries);
    return entries;
}

static Entry *find_attempt(const WyScheduler *sched, const char *worker, int64_t attempt)
{
    Entry *entry = g_hash_table_lookup(sched->attempts, &attempt);
    return entry && wy_equal(entry->job->worker, worker) ? entry : NULL;
}

bool wy_scheduler_expects(const WyScheduler *sched, const char *worker, int64_t attempt)
{
    return find_attempt(sched, worker, attempt);
}

/* Jobs. */

static void on_job(WyScheduler *sched, const WyEvent *event)
{
    wy_entry_add(sched, event->job);
}

static void on_cancel(WyScheduler *sched, const WyEvent *event)
{
    Entry *entry = g_tree_lookup(sched->entries, &event->job_id);
    if (!entry)
        return;
    if (entry->job->attempt)
        wy_scheduler_decide(sched, WY_DECIDE_DROP, entry->job);
    wy_entry_detach(sched, entry, NULL);
    wy_entry_forget(sched, entry);
}

/* Workers. */

static void set_offer(Worker *worker, const WyCapabilities *capabilities)
{
    wy_capabilities_free(worker->capabilities);
    worker->capabilities = wy_record_copy(&wy_capabilities_type, capabilities);
    worker->cache = g_intern_string(capabilities->compile_cache);

    /* Once a worker lists an environment, its own word counts, so one that it prunes is forgotten.
     */
    for (guint i = worker->learnt->len; i-- > 0;)
        if (!wy_strings_add_once(worker->capabilities->warm, worker->learnt->pdata[i]))
            g_ptr_array_remove_index(worker->learnt, i);
}

static void set_standing(WyScheduler *sched, Worker *worker, WyStanding standing)
{
    if (standing.quarantined && !worker->pardon_at)
        worker->pardon_at = wy_scheduler_alarm(sched, sched->now + WY_QUARANTINE_MS);
    if (!standing.quarantined && worker->pardon_at)
        worker->pardon_at = worker->streak = 0;
    worker->drained = standing.drained;
    wy_place_regrade(sched, worker, true);
}

static void on_offer(WyScheduler *sched, const WyEvent *event)
{
    Worker *worker = g_hash_table_lookup(sched->by_name, event->capabilities->name);
    if (!worker)
        return;
    set_offer(worker, event->capabilities);
    wy_place_regrade(sched, worker, true);
}

static void on_standing(WyScheduler *sched, const WyEvent *event)
{
    Worker *worker = g_hash_table_lookup(sched->by_name, event->worker);
    if (worker && (worker->drained != event->standing.drained ||
                   (worker->pardon_at > 0) != event->standing.quarantined))
        set_standing(sched, worker, event->standing);
}

/* What it does not hold, it never got or has lost. */
static void lose_unheld(WyScheduler *sched, const char *worker)
{
    EACH_ENTRY (entry, sched)
        if (entry->job->leased && !entry->holder && wy_equal(entry->job->worker, worker))
            wy_entry_lose(sched, entry);
}

static void on_leave(WyScheduler *sched, const WyEvent *event)
{
    Worker *worker = g_hash_table_lookup(sched->by_name, event->worker);
    guint place;
    if (!g_ptr_array_find(sched->workers, worker, &place))
        return;
    g_hash_table_remove(sched->by_name, event->worker);
    g_ptr_array_steal_index(sched->workers, place);
    EACH_ENTRY (entry, sched)
        if (entry->holder == worker)
            wy_entry_await_holder(sched, entry);
    wy_place_regrade(sched, worker, false);
    worker_free(worker);
    if (event->for_good)
        lose_unheld(sched, event->worker);
}

static void on_join(WyScheduler *sched, const WyEvent *event)
{
    const char *name = event->capabilities->name;
    on_leave(sched, &(WyEvent){.worker = name});
    Worker *worker = g_new0(Worker, 1);
    worker->learnt = wy_strings_new();
    set_offer(worker, event->capabilities);
    g_ptr_array_add(sched->workers, worker);
    g_hash_table_insert(sched->by_name, g_strdup(name), worker);

    for (guint i = 0; event->held && i < event->held->len; i++) {
        int64_t attempt = g_array_index(event->held, int64_t, i);
        Entry *entry = find_attempt(sched, name, attempt);
        if (entry) {
            wy_scheduler_decide(sched, WY_DECIDE_RESUME, entry->job);
            wy_entry_lease(sched, entry, worker);
        } else {
            tell(sched, WY_DECIDE_DROP, name, attempt);
        }
    }
    set_standing(sched, worker, event->standing);
    lose_unheld(sched, name);
}

/* Results. */

/* One job that fails again and again says more about the job than about the worker. */
static void judge_worker(WyScheduler *sched, Worker *worker, int64_t job, const WyResult *result)
{
    if (result->out_of_memory || worker->capabilities->local || worker->capabilities->sole)
        return;
    if (result->fault != WY_FAULT_FARM)
        worker->streak = worker->last_faulted_job = 0;
    else if (worker->last_faulted_job != job)
        worker->streak++;
    if (result->fault == WY_FAULT_FARM)
        worker->last_faulted_job = job;
    if (worker->streak >= WY_QUARANTINE_FAULTS && !worker->pardon_at) {
        tell(sched, WY_DECIDE_QUARANTINE, worker->capabilities->name, 0);
        set_standing(sched, worker, (WyStanding){worker->drained, true});
    }
}

static bool deserves_retry(WyJob *job, const WyResult *result)
{
    /* A build that ignores its limit has had as many as it was allowed. */
    int64_t jobs = job->max_jobs ? MIN(result->jobs, job->max_jobs) : result->jobs;
    if (result->out_of_memory && jobs > 1) {
        job->max_jobs = jobs / 2;
        return true;
    }
    return result->fault == WY_FAULT_FARM && wy_entry_count_fault(job);
}

static void on_result(WyScheduler *sched, const WyEvent *event)
{
    Entry *entry = find_attempt(sched, event->worker, event->attempt);
    Worker *worker = g_hash_table_lookup(sched->by_name, event->worker);
    if (entry) {
        bool again = deserves_retry(entry->job, event->result);
        wy_scheduler_decide(sched, again ? WY_DECIDE_RETRY : WY_DECIDE_ACCEPT, entry->job)->warm =
            entry->warm;
        wy_entry_detach(sched, entry, event->result);
        wy_entry_set_attempt(sched, entry, 0, NULL);
        if (worker && !event->result->fault && !worker->capabilities->local &&
            wy_strings_add_once(worker->capabilities->warm, entry->cell))
            wy_strings_add(worker->learnt, entry->cell);
        if (worker)
            judge_worker(sched, worker, entry->job->id, event->result);
        (again ? wy_entry_enqueue : wy_entry_forget)(sched, entry);
    }
    tell(sched, WY_DECIDE_DROP, event->worker, event->attempt);
}

/* Time. */

static bool has_come(WyScheduler *sched, int64_t time)
{
    if (time > sched->now)
        wy_scheduler_alarm(sched, time);
    return time && time <= sched->now;
}

static void on_tick(WyScheduler *sched, const WyEvent *event)
{
    if (sched->now < sched->next_alarm)
        return;
    sched->next_alarm = G_MAXINT64;
    WY_EACH (Worker, worker, sched->workers)
        if (has_come(sched, worker->pardon_at)) {
            tell(sched, WY_DECIDE_END_QUARANTINE, worker->capabilities->name, 0);
            set_standing(sched, worker, (WyStanding){worker->drained, false});
            worker->streak = WY_QUARANTINE_FAULTS - 1; /* on probation */
        }
    EACH_ENTRY (entry, sched) {
        if (entry->place && has_come(sched, entry->not_before)) {
            entry->not_before = 0;
            wy_place_reconsider(sched, entry);
        } else if (!entry->place && !entry->holder && has_come(sched, entry->expires)) {
            wy_entry_lose(sched, entry);
        }
    }
    wy_cache_group_review(sched);
}

static void on_place(WyScheduler *sched, const WyEvent *event)
{
    wy_place_all(sched);
}

void wy_scheduler_step(WyScheduler *sched, const WyEvent *event, int64_t now_ms,
                       GPtrArray *decisions)
{
    static void (*const handlers[])(WyScheduler *, const WyEvent *) = {
        [WY_EVENT_PLACE] = on_place,       [WY_EVENT_TICK] = on_tick,
        [WY_EVENT_JOB] = on_job,           [WY_EVENT_CANCEL] = on_cancel,
        [WY_EVENT_JOIN] = on_join,         [WY_EVENT_CAPABILITIES] = on_offer,
        [WY_EVENT_STANDING] = on_standing, [WY_EVENT_LEAVE] = on_leave,
        [WY_EVENT_RESULT] = on_result,
    };
    sched->now = now_ms;
    sched->out = decisions;
    handlers[event->kind](sched, event);
}

static int compare_ids(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return x < y ? -1 : x > y;
}

WyScheduler *wy_scheduler_new(int64_t last_attempt)
{
    WyScheduler *sched = g_new(WyScheduler, 1);
    *sched = (WyScheduler){.entries = g_tree_new(compare_ids),
                           .attempts = g_hash_table_new(g_int64_hash, g_int64_equal),
                           .shares = g_ptr_array_new_with_free_func(wy_share_free),
                           .workers = g_ptr_array_new_with_free_func(worker_free),
                           .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .families = g_hash_table_new(g_str_hash, g_str_equal),
                           .reserved = g_ptr_array_new(),
                           .fresh = g_ptr_array_new(),
                           .last_attempt = last_attempt};
    return sched;
}

void wy_scheduler_free(WyScheduler *sched)
{
    EACH_ENTRY (entry, sched)
        wy_entry_forget(sched, entry);
    g_tree_unref(sched->entries);
    g_hash_table_unref(sched->attempts);
    g_hash_table_unref(sched->by_name);
    g_hash_table_unref(sched->families);
    g_ptr_array_unref(sched->shares);
    g_ptr_array_unref(sched->workers);
    g_ptr_array_unref(sched->reserved);
    g_ptr_array_unref(sched->fresh);
    g_free(sched);
}
