/*
 * Which job starts where. A job waits for the best grade of worker that is connected, however busy
 * those are. A free slot goes to the release with the fewest jobs running, longest job first.
 *
 * No step looks at every pair: a worker searches the queues only when it has gained a slot, and a
 * job searches the workers only when it has become able to start.
 */
#include "private.h"

/* How far down a queue a worker looks for a job whose environment it has at hand. */
#define LOOKAHEAD 16

/* Grades below these are the values of WyLack. */
enum {
    OUT_OF_SERVICE = WY_LACKS_NOTHING,
    CAPABLE,
    UNTRIED = CAPABLE + WY_BEST_FIT + 1, /* the job has met no fault there */
    PERFECT = UNTRIED + WY_BEST_FIT,
};

bool wy_worker_is_in_service(const Worker *worker)
{
    return !worker->drained && !worker->quarantine_ends;
}

static int wy_worker_grade(const Worker *worker, const Job *job)
{
    const WyJob *record = job->record;
    WyLack lack = wy_capabilities_lack(worker->capabilities, &record->demand);
    if (lack != WY_LACKS_NOTHING)
        return (int)lack;
    if (!wy_worker_is_in_service(worker))
        return OUT_OF_SERVICE;
    return (wy_strings_has(record->failed_on, worker->capabilities->name) ? CAPABLE : UNTRIED) +
           wy_capabilities_fit(worker->capabilities, &record->demand);
}

/* Why a job waits. */

static char *why_of(const Job *job)
{
    const Worker *best = job->best;
    if (!best)
        return g_strdup("no worker is connected");
    if (job->grade < OUT_OF_SERVICE)
        return wy_capabilities_describe_lack(best->capabilities, &job->record->demand);
    if (job->grade == OUT_OF_SERVICE)
        return g_strdup_printf("no worker that can do it is in service; %s is %s",
                               best->capabilities->name,
                               best->drained ? "drained" : "in quarantine");
    return g_strdup(wy_cache_group_hold(job));
}

void wy_queue_reconsider(WyScheduler *scheduler, Job *job)
{
    g_autofree char *why = why_of(job);
    if (!wy_equal(why, job->why)) {
        WyDecision *decision = wy_scheduler_decide(scheduler, WY_DECIDE_EXPLAIN, job->record);
        decision->why = g_strdup(why);
        decision->hopeless = job->best && job->grade < CAPABLE;
        wy_set(&job->why, why);
    }
    if (!job->is_candidate && job->grade >= CAPABLE) {
        job->is_candidate = true;
        g_ptr_array_add(scheduler->candidates, job);
    }
}

static bool try_worker(Job *job, const Worker *worker)
{
    int grade = wy_worker_grade(worker, job);
    if (grade <= job->grade)
        return false;
    job->grade = grade;
    job->best = worker;
    return true;
}

static void find_best(const WyScheduler *scheduler, Job *job, int highest)
{
    job->best = NULL;
    job->grade = WY_LACKS_PLACE;
    WY_EACH (const Worker, worker, scheduler->workers)
        if (try_worker(job, worker) && job->grade >= highest)
            return;
}

void wy_queue_regrade(WyScheduler *scheduler, Worker *worker, bool connected)
{
    EACH_JOB(job, scheduler)
    {
        if (!job->position)
            continue;
        int before = job->grade;
        bool was_best = job->best == worker;
        if (was_best && !(connected && wy_worker_grade(worker, job) == before))
            find_best(scheduler, job, connected ? PERFECT : before);
        else if (connected && before < PERFECT)
            try_worker(job, worker);
        if (job->grade != before || (was_best && before < CAPABLE))
            wy_queue_reconsider(scheduler, job);
    }
    for (int stage = 0; stage < STAGES; stage++)
        worker->has_new_slot[stage] = true;
    wy_cache_group_review(scheduler);
}

/* Queues. */

static int compare_jobs(const void *a, const void *b)
{
    const WyJob *x = ((const Job *)a)->record, *y = ((const Job *)b)->record;
    if (x->demand.seconds != y->demand.seconds)
        return x->demand.seconds > y->demand.seconds ? -1 : 1;
    return x->id < y->id ? -1 : x->id > y->id;
}

static int compare_in_queue(const void *a, const void *b, void *unused)
{
    return compare_jobs(a, b);
}

void wy_queue_add(WyScheduler *scheduler, Job *job)
{
    GSequence *queue = job->share->queues[job->record->demand.stage];
    job->position = g_sequence_insert_sorted(queue, job, compare_in_queue, NULL);
    find_best(scheduler, job, PERFECT);
    wy_queue_reconsider(scheduler, job);
}

void wy_queue_remove(WyScheduler *scheduler, Job *job)
{
    g_clear_pointer(&job->position, g_sequence_remove);
    if (job->is_candidate)
        g_ptr_array_remove_fast(scheduler->candidates, job);
    job->is_candidate = false;
    wy_set(&job->why, NULL);
}

/* Choices. */

static bool has_free_slot(const Worker *worker, WyStage stage)
{
    return worker->busy[stage] < worker->capabilities->slots &&
           worker->capabilities->local != wy_stage_is_remote(stage);
}

static bool may_start(const WyScheduler *scheduler, const Job *job, const Worker *worker)
{
    const WyJobRequirements *requirements = &job->record->demand;
    int64_t memory = worker->capabilities->memory;
    bool fits = !memory || !worker->reserved_memory || !requirements->memory ||
                worker->reserved_memory + requirements->memory <= memory;
    return job->grade >= CAPABLE && job->not_before <= scheduler->now && fits &&
           wy_cache_group_admits(job, worker) && wy_worker_grade(worker, job) >= job->grade;
}

/* Among equals: spare the GPUs, use what is warm, spread the load, and take the larger machine. */
static int64_t score(const Worker *worker, const Job *job)
{
    const WyCapabilities *capabilities = worker->capabilities;
    bool spares_gpu = job->record->demand.gpu_code || capabilities->gpus->len == 0;
    bool warm = wy_strings_has(capabilities->warm, job->stack_id);
    bool idle = worker->busy[job->record->demand.stage] == 0;
    return (4 * spares_gpu + 2 * warm + idle) * WY_GIB + CLAMP(capabilities->cores, 0, WY_MIB);
}

static Worker *choose_worker(const WyScheduler *scheduler, const Job *job)
{
    Worker *chosen = NULL;
    int64_t most = -1;
    WY_EACH (Worker, worker, scheduler->workers) {
        int64_t value = has_free_slot(worker, job->record->demand.stage) ? score(worker, job) : -1;
        if (value > most && may_start(scheduler, job, worker)) {
            chosen = worker;
            most = value;
        }
    }
    return chosen;
}

static Job *search_queue(const WyScheduler *scheduler, GSequence *queue, const Worker *worker)
{
    Job *first = NULL;
    int looked = 0;
    for (GSequenceIter *at = g_sequence_get_begin_iter(queue);
         !g_sequence_iter_is_end(at) && looked < LOOKAHEAD; at = g_sequence_iter_next(at)) {
        Job *job = g_sequence_get(at);
        if (first && job->record->demand.seconds < first->record->demand.seconds)
            break;
        looked += first != NULL;
        if (!may_start(scheduler, job, worker))
            continue;
        if (wy_strings_has(worker->capabilities->warm, job->stack_id))
            return job;
        first = first ? first : job;
    }
    return first;
}

static Job *choose_job(const WyScheduler *scheduler, const Worker *worker, WyStage stage)
{
    g_autoptr(GPtrArray) reserved =
        stage == WY_STAGE_BUILD ? wy_cache_group_reserved_for(scheduler, worker) : NULL;
    for (guint i = 0; reserved && i < reserved->len; i++)
        if (may_start(scheduler, reserved->pdata[i], worker))
            return reserved->pdata[i];

    Job *chosen = NULL;
    WY_EACH (const Share, share, scheduler->shares) {
        bool is_due = !chosen || share->running[stage] < chosen->share->running[stage];
        Job *job = is_due ? search_queue(scheduler, share->queues[stage], worker) : NULL;
        chosen = job ? job : chosen;
    }
    return chosen;
}

static void fill_slots(WyScheduler *scheduler, Worker *worker, WyStage stage)
{
    worker->has_new_slot[stage] = false;
    while (has_free_slot(worker, stage) && wy_worker_is_in_service(worker)) {
        Job *job = choose_job(scheduler, worker, stage);
        if (!job)
            return;
        wy_job_start(scheduler, job, job->is_candidate ? choose_worker(scheduler, job) : worker);
    }
}

void wy_place_all(WyScheduler *scheduler)
{
    WY_EACH (Worker, worker, scheduler->workers)
        for (WyStage stage = 0; stage < STAGES; stage++)
            if (worker->has_new_slot[stage])
                fill_slots(scheduler, worker, stage);

    /* Starting a job changes the state of its cache group, which may add candidates. */
    while (scheduler->candidates->len) {
        g_autoptr(GPtrArray) candidates = scheduler->candidates;
        scheduler->candidates = g_ptr_array_new();
        wy_list_sort(candidates, compare_jobs);
        WY_EACH (Job, job, candidates) {
            job->is_candidate = false;
            Worker *worker = choose_worker(scheduler, job);
            if (worker)
                wy_job_start(scheduler, job, worker);
        }
    }
}

int64_t wy_scheduler_backlog(const WyScheduler *scheduler, const WyCapabilities *capabilities,
                             int64_t most)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    const Worker newcomer = {.capabilities = (WyCapabilities *)capabilities};
    EACH_JOB(job, scheduler)
    {
        if (g_hash_table_size(counted) >= most)
            break;
        if (job->position && wy_cache_group_admits(job, NULL) &&
            (capabilities ? wy_worker_grade(&newcomer, job) >= MAX(job->grade, CAPABLE)
                          : wy_stage_is_remote(job->record->demand.stage)))
            g_hash_table_add(counted, wy_cache_group_is_cold(job) ? (void *)job->group : job);
    }
    return g_hash_table_size(counted);
}
