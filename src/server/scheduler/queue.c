/* Waiting jobs. Each waits for the best grade of worker that is connected, however busy it is. */
#include "private.h"

int wy_worker_grade(const Worker *worker, const Job *job)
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
    if (job->group && job->group->state == WARMING)
        return g_strdup("another cell is compiling what this one shares");
    return NULL;
}

void wy_queue_reconsider(WyScheduler *scheduler, Job *job)
{
    g_autofree char *why = why_of(job);
    if (!wy_equal(why, job->why)) {
        WyDecision *decision = wy_scheduler_decide(scheduler, WY_DECIDE_EXPLAIN, job->record);
        decision->why = g_strdup(why);
        decision->unsatisfiable = job->best && job->grade < CAPABLE;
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
    EACH_JOB (job, scheduler) {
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
}

/* Queues. */

int wy_queue_compare(const void *a, const void *b)
{
    const WyJob *x = ((const Job *)a)->record, *y = ((const Job *)b)->record;
    if (x->demand.seconds != y->demand.seconds)
        return x->demand.seconds > y->demand.seconds ? -1 : 1;
    return x->id < y->id ? -1 : x->id > y->id;
}

static int compare_in_queue(const void *a, const void *b, void *unused)
{
    return wy_queue_compare(a, b);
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
