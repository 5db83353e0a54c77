/*
 * Which job starts where. A free slot goes to the release whose share is due, and
 * within it to the longest job, unless that is better left to a much larger machine.
 *
 * No step looks at every pair: a worker searches the queues only when it has gained a slot, and a
 * job searches the workers only when it has become able to start.
 */
#include "private.h"

/* How far down a queue a worker looks for a job whose environment it has at hand. */
#define LOOKAHEAD 16
/* From this length on, more cores save more time than an environment that is at hand. */
#define LONG_JOB_S 600

static bool has_free_slot(const Worker *worker, WyStage stage)
{
    return worker->busy[stage] < worker->capabilities->slots &&
           worker->capabilities->local != wy_stage_is_remote(stage);
}

bool wy_place_may_start(const WyScheduler *scheduler, const Job *job, const Worker *worker)
{
    const WyJobRequirements *requirements = &job->record->demand;
    int64_t memory = worker->capabilities->memory;
    bool fits = !memory || !worker->reserved_memory || !requirements->memory ||
                worker->reserved_memory + requirements->memory <= memory;
    return job->grade >= CAPABLE && job->not_before <= scheduler->now && fits &&
           wy_cache_group_admits(job) && wy_worker_grade(worker, job) >= job->grade;
}

static bool is_long(const Job *job)
{
    return job->record->demand.seconds >= LONG_JOB_S;
}

/* How many of the job's compilers one of the worker's slots runs at once. */
static int64_t compilers(const Worker *worker, const Job *job)
{
    const WyCapabilities *capabilities = worker->capabilities;
    int64_t each =
        job->record->demand.memory ? job->record->demand.memory : WY_DEFAULT_MEMORY_PER_JOB;
    int64_t most = capabilities->memory ? MIN(capabilities->cores, capabilities->memory / each)
                                        : capabilities->cores;
    return CLAMP(most / capabilities->slots, 1, WY_MIB);
}

/*
 * Among equals: spare the GPUs, give a long job the most compilers, use what is warm, spread the
 * load, and take the larger machine.
 */
static int64_t score(const Worker *worker, const Job *job)
{
    const WyCapabilities *capabilities = worker->capabilities;
    bool spares_gpu = job->record->demand.gpu_code || capabilities->gpus->len == 0;
    bool warm = wy_strings_has(capabilities->warm, job->stack_id);
    bool idle = worker->busy[job->record->demand.stage] == 0;
    int64_t rank = 2 * WY_MIB * spares_gpu + (is_long(job) ? compilers(worker, job) : 0);
    return (2 * (2 * rank + warm) + idle) * WY_GIB + CLAMP(capabilities->cores, 0, WY_MIB);
}

static Worker *choose_worker(const WyScheduler *scheduler, const Job *job)
{
    Worker *chosen = NULL;
    int64_t most = -1;
    WY_EACH (Worker, worker, scheduler->workers) {
        int64_t value = has_free_slot(worker, job->record->demand.stage) ? score(worker, job) : -1;
        if (value > most && wy_place_may_start(scheduler, job, worker)) {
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
        if (!wy_place_may_start(scheduler, job, worker))
            continue;
        if (wy_strings_has(worker->capabilities->warm, job->stack_id))
            return job;
        first = first ? first : job;
    }
    return first;
}

static bool has_larger_rival(const WyScheduler *scheduler, const Job *job, const Worker *worker)
{
    WY_EACH (const Worker, rival, scheduler->workers)
        if (compilers(rival, job) >= 2 * compilers(worker, job) &&
            wy_worker_grade(rival, job) >= job->grade)
            return true;
    return false;
}

/* A small machine works from the short end of the queue, but never stands idle for a larger one. */
static Job *suit_to_size(const WyScheduler *scheduler, Job *longest, const Worker *worker)
{
    if (!is_long(longest) || !has_larger_rival(scheduler, longest, worker))
        return longest;
    GSequenceIter *at = g_sequence_get_end_iter(g_sequence_iter_get_sequence(longest->position));
    for (;;) {
        at = g_sequence_iter_prev(at);
        Job *job = g_sequence_get(at);
        if (job->record->demand.seconds == longest->record->demand.seconds)
            return longest;
        if (wy_place_may_start(scheduler, job, worker))
            return job;
    }
}

static Job *choose_job(const WyScheduler *scheduler, const Worker *worker, WyStage stage)
{
    Job *chosen = NULL;
    WY_EACH (const Share, share, scheduler->shares) {
        bool is_due = !chosen || wy_share_precedes(scheduler, share, chosen->share, stage);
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
        Worker *taker = job->is_candidate ? choose_worker(scheduler, job) : worker;
        wy_job_start(scheduler, suit_to_size(scheduler, job, taker), taker);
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
        wy_list_sort(candidates, wy_queue_compare);
        WY_EACH (Job, job, candidates) {
            job->is_candidate = false;
            for (Worker *worker; job->position && (worker = choose_worker(scheduler, job));)
                wy_job_start(scheduler, suit_to_size(scheduler, job, worker), worker);
        }
    }
}

/* Only a worker that has no build helps, so each helper stands for all of a worker's slots. */
static int64_t slots_for_helpers(const WyScheduler *scheduler, const Worker *newcomer)
{
    int64_t slots = 0;
    WY_EACH (const Job, job, scheduler->split_jobs)
        slots +=
            newcomer->capabilities
                ? wy_helpers_room(scheduler, job, newcomer) * newcomer->capabilities->slots
                : job->worker && wy_helpers_room(scheduler, job, job->worker); /* or its like */
    return slots;
}

int64_t wy_scheduler_backlog(const WyScheduler *scheduler, const WyCapabilities *capabilities,
                             int64_t most)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    const Worker newcomer = {.capabilities = (WyCapabilities *)capabilities,
                             .has_cache = capabilities && capabilities->compile_cache};
    EACH_JOB (job, scheduler) {
        if (g_hash_table_size(counted) >= most)
            break;
        /* The first job of a cold group holds the rest back, so the group counts once. */
        void *unit = job->group && job->group->state == COLD ? (void *)job->group : job;
        if (job->position && wy_cache_group_admits(job) &&
            (capabilities ? wy_worker_grade(&newcomer, job) >= MAX(job->grade, CAPABLE)
                          : wy_stage_is_remote(job->record->demand.stage)))
            g_hash_table_add(counted, unit);
    }
    return MIN(g_hash_table_size(counted) + slots_for_helpers(scheduler, &newcomer), most);
}
