/* What each event does. */
#include "private.h"

static void worker_free(void *pointer)
{
    Worker *worker = pointer;
    wy_capabilities_free(worker->capabilities);
    g_ptr_array_unref(worker->newly_warm);
    g_free(worker);
}

static void decide_for_worker(WyScheduler *scheduler, WyDecisionKind kind, const char *worker,
                              int64_t attempt)
{
    wy_scheduler_decide(scheduler, kind, &(WyJob){.attempt = attempt, .worker = (char *)worker});
}

static Job *find_attempt(const WyScheduler *scheduler, const char *worker, int64_t attempt)
{
    Job *job = g_hash_table_lookup(scheduler->attempts, &attempt);
    return job && wy_equal(job->record->worker, worker) ? job : NULL;
}

static Job *job_of(const WyScheduler *scheduler, const char *worker, int64_t attempt)
{
    const Helper *helper = wy_helper_find(scheduler, worker, attempt);
    return helper ? helper->job : find_attempt(scheduler, worker, attempt);
}

const WyJob *wy_scheduler_job_of(const WyScheduler *scheduler, const char *worker, int64_t attempt)
{
    const Job *job = job_of(scheduler, worker, attempt);
    return job ? job->record : NULL;
}

bool wy_scheduler_expects(const WyScheduler *scheduler, const char *worker, int64_t attempt)
{
    return job_of(scheduler, worker, attempt);
}

/* Jobs. */

static void on_job(WyScheduler *scheduler, const WyEvent *event)
{
    wy_job_add(scheduler, event->job);
}

static void on_cancel(WyScheduler *scheduler, const WyEvent *event)
{
    Job *job = g_tree_lookup(scheduler->jobs, &event->job_id);
    if (!job)
        return;
    if (job->record->attempt)
        wy_scheduler_decide(scheduler, WY_DECIDE_DROP, job->record);
    wy_job_detach(scheduler, job, NULL);
    wy_job_remove(scheduler, job);
}

/* Workers. */

static void set_capabilities(Worker *worker, const WyCapabilities *capabilities)
{
    wy_capabilities_free(worker->capabilities);
    worker->capabilities = wy_record_copy(&wy_capabilities_type, capabilities);
    worker->has_cache = capabilities->compile_cache;

    /* Once the worker lists an environment itself, we stop adding it: it may be pruned. */
    for (guint i = worker->newly_warm->len; i-- > 0;)
        if (!wy_strings_add_once(worker->capabilities->warm, worker->newly_warm->pdata[i]))
            g_ptr_array_remove_index(worker->newly_warm, i);
}

static void worker_changed(WyScheduler *scheduler, Worker *worker, bool connected)
{
    wy_queue_regrade(scheduler, worker, connected);
    for (int stage = 0; stage < STAGES; stage++)
        worker->has_new_slot[stage] = true;
}

static void set_status(WyScheduler *scheduler, Worker *worker, WyWorkerStatus status)
{
    if (status.quarantined && !worker->quarantine_ends)
        worker->quarantine_ends =
            wy_scheduler_set_timer(scheduler, scheduler->now + WY_QUARANTINE_MS);
    if (!status.quarantined && worker->quarantine_ends)
        worker->quarantine_ends = worker->consecutive_faults = 0;
    worker->drained = status.drained;
    worker_changed(scheduler, worker, true);
}

static void on_capabilities(WyScheduler *scheduler, const WyEvent *event)
{
    Worker *worker = g_hash_table_lookup(scheduler->by_name, event->capabilities->name);
    if (!worker)
        return;
    set_capabilities(worker, event->capabilities);
    worker_changed(scheduler, worker, true);
}

static void on_status(WyScheduler *scheduler, const WyEvent *event)
{
    Worker *worker = g_hash_table_lookup(scheduler->by_name, event->worker);
    if (worker && (worker->drained != event->status.drained ||
                   (worker->quarantine_ends > 0) != event->status.quarantined))
        set_status(scheduler, worker, event->status);
}

/* The worker never got, or has lost, each attempt that it did not report when it joined. */
static void lose_unreported(WyScheduler *scheduler, const char *worker, bool hands_over)
{
    EACH_JOB (job, scheduler)
        if (job->record->leased && !job->worker && wy_equal(job->record->worker, worker))
            (hands_over ? wy_job_hand_over : wy_job_lose)(scheduler, job);
}

static void remove_worker(WyScheduler *scheduler, const char *name)
{
    Worker *worker = g_hash_table_lookup(scheduler->by_name, name);
    guint position;
    if (!g_ptr_array_find(scheduler->workers, worker, &position))
        return;
    if (worker->helper)
        wy_helper_cancel(scheduler, worker->helper);
    g_hash_table_remove(scheduler->by_name, name);
    g_ptr_array_steal_index(scheduler->workers, position);
    EACH_JOB (job, scheduler)
        if (job->worker == worker)
            wy_job_await_worker(scheduler, job);
    worker_changed(scheduler, worker, false);
    worker_free(worker);
}

static void on_leave(WyScheduler *scheduler, const WyEvent *event)
{
    remove_worker(scheduler, event->worker);
    if (event->for_good)
        lose_unreported(scheduler, event->worker, event->hands_over);
}

static void on_join(WyScheduler *scheduler, const WyEvent *event)
{
    const char *name = event->capabilities->name;
    remove_worker(scheduler, name);
    Worker *worker = g_new0(Worker, 1);
    worker->newly_warm = wy_strings_new();
    set_capabilities(worker, event->capabilities);
    g_ptr_array_add(scheduler->workers, worker);
    g_hash_table_insert(scheduler->by_name, g_strdup(name), worker);

    for (guint i = 0; event->held && i < event->held->len; i++) {
        int64_t attempt = g_array_index(event->held, int64_t, i);
        Job *job = find_attempt(scheduler, name, attempt);
        if (job) {
            wy_scheduler_decide(scheduler, WY_DECIDE_RESUME, job->record);
            wy_job_lease(scheduler, job, worker);
        } else {
            decide_for_worker(scheduler, WY_DECIDE_DROP, name, attempt);
        }
    }
    set_status(scheduler, worker, event->status);
    lose_unreported(scheduler, name, false);
}

/* Results. */

/* One job that fails again and again says more about the job than about the worker. */
static void count_worker_fault(WyScheduler *scheduler, Worker *worker, int64_t job_id,
                               const WyResult *result)
{
    if (result->out_of_memory || worker->capabilities->local || worker->capabilities->sole)
        return;
    if (result->fault != WY_FAULT_FARM) {
        worker->consecutive_faults = worker->last_faulted_job = 0;
    } else if (worker->last_faulted_job != job_id) {
        worker->consecutive_faults++;
        worker->last_faulted_job = job_id;
    }
    if (worker->consecutive_faults >= WY_QUARANTINE_FAULTS && !worker->quarantine_ends) {
        decide_for_worker(scheduler, WY_DECIDE_QUARANTINE, worker->capabilities->name, 0);
        set_status(scheduler, worker, (WyWorkerStatus){worker->drained, true});
    }
}

static bool deserves_retry(WyJob *record, const WyResult *result)
{
    /* A build that ignores its limit has had as many as it was allowed. */
    int64_t jobs = record->max_jobs ? MIN(result->jobs, record->max_jobs) : result->jobs;
    if (result->out_of_memory && jobs > 1) {
        record->max_jobs = jobs / 2;
        return true;
    }
    return result->fault == WY_FAULT_FARM && wy_job_count_fault(record);
}

static void on_result(WyScheduler *scheduler, const WyEvent *event)
{
    Helper *helper = wy_helper_find(scheduler, event->worker, event->attempt);
    if (helper) {
        wy_helper_finish(scheduler, helper);
        return;
    }
    Job *job = find_attempt(scheduler, event->worker, event->attempt);
    Worker *worker = g_hash_table_lookup(scheduler->by_name, event->worker);
    if (job) {
        bool again = deserves_retry(job->record, event->result);
        wy_scheduler_decide(scheduler, again ? WY_DECIDE_RETRY : WY_DECIDE_ACCEPT, job->record)
            ->warm = job->warm;
        wy_job_detach(scheduler, job, event->result);
        wy_job_set_attempt(scheduler, job, 0, NULL);
        if (worker && !event->result->fault && !worker->capabilities->local &&
            wy_strings_add_once(worker->capabilities->warm, job->stack_id))
            wy_strings_add(worker->newly_warm, job->stack_id);
        if (worker)
            count_worker_fault(scheduler, worker, job->record->id, event->result);
        (again ? wy_job_enqueue : wy_job_remove)(scheduler, job);
    }
    decide_for_worker(scheduler, WY_DECIDE_DROP, event->worker, event->attempt);
}

/* Claims. */

static void on_claim(WyScheduler *scheduler, const WyEvent *event)
{
    Helper *helper = wy_helper_find(scheduler, event->worker, event->attempt);
    Job *job = find_attempt(scheduler, event->worker, event->attempt);
    if (helper)
        wy_claims_ask_as_helper(scheduler, helper, event);
    else if (job && job->worker && job->record->demand.stage == WY_STAGE_BUILD)
        wy_claims_ask(scheduler, job, event);
    else
        wy_claims_answer(scheduler, event->worker, event->attempt, event->request, false);
}

static void on_release(WyScheduler *scheduler, const WyEvent *event)
{
    Job *job = job_of(scheduler, event->worker, event->attempt);
    if (job)
        wy_claims_release(scheduler, job, event->attempt, event->request);
}

/* Time. */

static bool is_due(WyScheduler *scheduler, int64_t time)
{
    if (time > scheduler->now)
        wy_scheduler_set_timer(scheduler, time);
    return time && time <= scheduler->now;
}

static void on_tick(WyScheduler *scheduler, const WyEvent *event)
{
    if (scheduler->now < scheduler->next_timer)
        return;
    scheduler->next_timer = G_MAXINT64;
    WY_EACH (Worker, worker, scheduler->workers)
        if (is_due(scheduler, worker->quarantine_ends)) {
            decide_for_worker(scheduler, WY_DECIDE_END_QUARANTINE, worker->capabilities->name, 0);
            set_status(scheduler, worker, (WyWorkerStatus){worker->drained, false});
            worker->consecutive_faults = WY_QUARANTINE_FAULTS - 1; /* on probation */
        }
    EACH_JOB (job, scheduler) {
        if (job->position && is_due(scheduler, job->not_before)) {
            job->not_before = 0;
            wy_queue_reconsider(scheduler, job);
        } else if (!job->position && !job->worker && is_due(scheduler, job->expires)) {
            wy_job_lose(scheduler, job);
        }
    }
}

static void on_place(WyScheduler *scheduler, const WyEvent *event)
{
    wy_place_all(scheduler);
    wy_idle_workers_review(scheduler);
}

void wy_scheduler_step(WyScheduler *scheduler, const WyEvent *event, int64_t now_ms,
                       GPtrArray *decisions)
{
    static void (*const handlers[])(WyScheduler *, const WyEvent *) = {
        [WY_EVENT_PLACE] = on_place,
        [WY_EVENT_TICK] = on_tick,
        [WY_EVENT_JOB] = on_job,
        [WY_EVENT_CANCEL] = on_cancel,
        [WY_EVENT_JOIN] = on_join,
        [WY_EVENT_CAPABILITIES] = on_capabilities,
        [WY_EVENT_WORKER_STATUS] = on_status,
        [WY_EVENT_LEAVE] = on_leave,
        [WY_EVENT_RESULT] = on_result,
        [WY_EVENT_CLAIM] = on_claim,
        [WY_EVENT_RELEASE] = on_release,
    };
    scheduler->now = now_ms;
    scheduler->decisions = decisions;
    handlers[event->kind](scheduler, event);
}

static int compare_ids(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return x < y ? -1 : x > y;
}

WyScheduler *wy_scheduler_new(int64_t last_attempt)
{
    WyScheduler *scheduler = g_new(WyScheduler, 1);
    *scheduler =
        (WyScheduler){.jobs = g_tree_new(compare_ids),
                      .attempts = g_hash_table_new(g_int64_hash, g_int64_equal),
                      .shares = g_ptr_array_new_with_free_func(wy_share_free),
                      .workers = g_ptr_array_new_with_free_func(worker_free),
                      .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .groups = g_hash_table_new(g_str_hash, g_str_equal),
                      .split_jobs = g_ptr_array_new(),
                      .candidates = g_ptr_array_new(),
                      .last_attempt = last_attempt};
    return scheduler;
}

void wy_scheduler_free(WyScheduler *scheduler)
{
    g_autoptr(GPtrArray) unheard = wy_decisions_new();
    scheduler->decisions = unheard;
    EACH_JOB (job, scheduler)
        wy_job_remove(scheduler, job);
    g_tree_unref(scheduler->jobs);
    g_hash_table_unref(scheduler->attempts);
    g_hash_table_unref(scheduler->by_name);
    g_hash_table_unref(scheduler->groups);
    g_ptr_array_unref(scheduler->shares);
    g_ptr_array_unref(scheduler->workers);
    g_ptr_array_unref(scheduler->split_jobs);
    g_ptr_array_unref(scheduler->candidates);
    g_free(scheduler);
}
