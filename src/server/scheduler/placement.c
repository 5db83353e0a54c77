/*
 * Which job starts where. A job waits for the best grade of worker that is connected, however busy
 * those are. A worker with room serves the release that has least running, longest job first.
 *
 * No step looks at every pair: a worker searches the queues only when it has gained room, and a job
 * searches the workers only when it has become free to start.
 */
#include "private.h"

/* How far down a queue a worker looks for a job whose environment it has at hand. */
#define LOOKAHEAD 16

/* Grades below these are the values of WyLack. */
enum {
    OUT_OF_SERVICE = WY_LACKS_NOTHING,
    ABLE,
    UNTRIED = ABLE + WY_BEST_FIT + 1, /* the job has met no fault there */
    PERFECT = UNTRIED + WY_BEST_FIT,
};

bool wy_place_is_in_service(const Worker *worker)
{
    return !worker->drained && !worker->pardon_at;
}

static int grade_of(const Worker *worker, const Entry *entry)
{
    const WyJob *job = entry->job;
    WyLack lack = wy_capabilities_lack(worker->capabilities, &job->demand);
    if (lack != WY_LACKS_NOTHING)
        return (int)lack;
    if (!wy_place_is_in_service(worker))
        return OUT_OF_SERVICE;
    return (wy_strings_has(job->failed_on, worker->capabilities->name) ? ABLE : UNTRIED) +
           wy_capabilities_fit(worker->capabilities, &job->demand);
}

/* Why a job waits. */

static char *why_of(const Entry *entry)
{
    const Worker *best = entry->best;
    if (!best)
        return g_strdup("no worker is connected");
    if (entry->grade < OUT_OF_SERVICE)
        return wy_capabilities_describe_lack(best->capabilities, &entry->job->demand);
    if (entry->grade == OUT_OF_SERVICE)
        return g_strdup_printf("no worker that can do it is in service; %s is %s",
                               best->capabilities->name,
                               best->drained ? "drained" : "in quarantine");
    return g_strdup(wy_cache_group_hold(entry));
}

void wy_place_reconsider(WyScheduler *sched, Entry *entry)
{
    g_autofree char *why = why_of(entry);
    if (!wy_equal(why, entry->why)) {
        WyDecision *decision = wy_scheduler_decide(sched, WY_DECIDE_EXPLAIN, entry->job);
        decision->why = g_strdup(why);
        decision->hopeless = entry->best && entry->grade < ABLE;
        wy_set(&entry->why, why);
    }
    if (!entry->fresh && entry->grade >= ABLE) {
        entry->fresh = true;
        g_ptr_array_add(sched->fresh, entry);
    }
}

static bool try_worker(Entry *entry, const Worker *worker)
{
    int grade = grade_of(worker, entry);
    if (grade <= entry->grade)
        return false;
    entry->grade = grade;
    entry->best = worker;
    return true;
}

static void find_best(const WyScheduler *sched, Entry *entry, int highest)
{
    entry->best = NULL;
    entry->grade = WY_LACKS_PLACE;
    WY_EACH (const Worker, worker, sched->workers)
        if (try_worker(entry, worker) && entry->grade >= highest)
            return;
}

void wy_place_regrade(WyScheduler *sched, Worker *worker, bool connected)
{
    EACH_ENTRY (entry, sched) {
        if (!entry->place)
            continue;
        int before = entry->grade;
        bool was_best = entry->best == worker;
        if (was_best && !(connected && grade_of(worker, entry) == before))
            find_best(sched, entry, connected ? PERFECT : before);
        else if (connected && before < PERFECT)
            try_worker(entry, worker);
        if (entry->grade != before || (was_best && before < ABLE))
            wy_place_reconsider(sched, entry);
    }
    for (int stage = 0; stage < STAGES; stage++)
        worker->hungry[stage] = true;
    wy_cache_group_review(sched);
}

/* Queues. */

static int compare_entries(const void *a, const void *b)
{
    const WyJob *x = ((const Entry *)a)->job, *y = ((const Entry *)b)->job;
    if (x->demand.seconds != y->demand.seconds)
        return x->demand.seconds > y->demand.seconds ? -1 : 1;
    return x->id < y->id ? -1 : x->id > y->id;
}

static int compare_in_queue(const void *a, const void *b, void *unused)
{
    return compare_entries(a, b);
}

void wy_place_enqueue(WyScheduler *sched, Entry *entry)
{
    GSequence *queue = entry->share->queues[entry->job->demand.stage];
    entry->place = g_sequence_insert_sorted(queue, entry, compare_in_queue, NULL);
    find_best(sched, entry, PERFECT);
    wy_place_reconsider(sched, entry);
}

void wy_place_dequeue(WyScheduler *sched, Entry *entry)
{
    g_clear_pointer(&entry->place, g_sequence_remove);
    if (entry->fresh)
        g_ptr_array_remove_fast(sched->fresh, entry);
    entry->fresh = false;
    wy_set(&entry->why, NULL);
}

/* Choices. */

static bool has_room(const Worker *worker, WyStage stage)
{
    return worker->busy[stage] < worker->capabilities->slots &&
           worker->capabilities->local != wy_stage_is_remote(stage);
}

static bool may_start(const WyScheduler *sched, const Entry *entry, const Worker *worker)
{
    const WyJobRequirements *requirements = &entry->job->demand;
    int64_t memory = worker->capabilities->memory;
    bool fits = !memory || !worker->reserved_memory || !requirements->memory ||
                worker->reserved_memory + requirements->memory <= memory;
    return entry->grade >= ABLE && entry->not_before <= sched->now && fits &&
           wy_cache_group_admits(entry, worker) && grade_of(worker, entry) >= entry->grade;
}

/* Among equals: spare the GPUs, use what is warm, spread the load, and take the larger machine. */
static int64_t appeal(const Worker *worker, const Entry *entry)
{
    const WyCapabilities *capabilities = worker->capabilities;
    bool spares_gpu = entry->job->demand.gpu_code || capabilities->gpus->len == 0;
    bool warm = wy_strings_has(capabilities->warm, entry->cell);
    bool idle = worker->busy[entry->job->demand.stage] == 0;
    return (4 * spares_gpu + 2 * warm + idle) * WY_GIB + CLAMP(capabilities->cores, 0, WY_MIB);
}

static Worker *choose_worker(const WyScheduler *sched, const Entry *entry)
{
    Worker *chosen = NULL;
    int64_t most = -1;
    WY_EACH (Worker, worker, sched->workers) {
        int64_t value = has_room(worker, entry->job->demand.stage) ? appeal(worker, entry) : -1;
        if (value > most && may_start(sched, entry, worker)) {
            chosen = worker;
            most = value;
        }
    }
    return chosen;
}

static Entry *search_queue(const WyScheduler *sched, GSequence *queue, const Worker *worker)
{
    Entry *first = NULL;
    int looked = 0;
    for (GSequenceIter *at = g_sequence_get_begin_iter(queue);
         !g_sequence_iter_is_end(at) && looked < LOOKAHEAD; at = g_sequence_iter_next(at)) {
        Entry *entry = g_sequence_get(at);
        if (first && entry->job->demand.seconds < first->job->demand.seconds)
            break;
        looked += first != NULL;
        if (!may_start(sched, entry, worker))
            continue;
        if (wy_strings_has(worker->capabilities->warm, entry->cell))
            return entry;
        first = first ? first : entry;
    }
    return first;
}

static Entry *choose_job(const WyScheduler *sched, const Worker *worker, WyStage stage)
{
    g_autoptr(GPtrArray) kept =
        stage == WY_STAGE_BUILD ? wy_cache_group_kept_for(sched, worker) : NULL;
    for (guint i = 0; kept && i < kept->len; i++)
        if (may_start(sched, kept->pdata[i], worker))
            return kept->pdata[i];

    Entry *chosen = NULL;
    WY_EACH (const Share, share, sched->shares) {
        bool is_due = !chosen || share->running[stage] < chosen->share->running[stage];
        Entry *entry = is_due ? search_queue(sched, share->queues[stage], worker) : NULL;
        chosen = entry ? entry : chosen;
    }
    return chosen;
}

static void feed(WyScheduler *sched, Worker *worker, WyStage stage)
{
    worker->hungry[stage] = false;
    while (has_room(worker, stage) && wy_place_is_in_service(worker)) {
        Entry *entry = choose_job(sched, worker, stage);
        if (!entry)
            return;
        wy_entry_start(sched, entry, entry->fresh ? choose_worker(sched, entry) : worker);
    }
}

void wy_place_all(WyScheduler *sched)
{
    WY_EACH (Worker, worker, sched->workers)
        for (WyStage stage = 0; stage < STAGES; stage++)
            if (worker->hungry[stage])
                feed(sched, worker, stage);

    /* Starting one may make others fresh, as its family then holds them. */
    while (sched->fresh->len) {
        g_autoptr(GPtrArray) fresh = sched->fresh;
        sched->fresh = g_ptr_array_new();
        wy_list_sort(fresh, compare_entries);
        WY_EACH (Entry, entry, fresh) {
            entry->fresh = false;
            Worker *worker = choose_worker(sched, entry);
            if (worker)
                wy_entry_start(sched, entry, worker);
        }
    }
}

int64_t wy_scheduler_backlog(const WyScheduler *sched, const WyCapabilities *capabilities,
                             int64_t most)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    const Worker newcomer = {(WyCapabilities *)capabilities};
    EACH_ENTRY (entry, sched) {
        if (g_hash_table_size(counted) >= most)
            break;
        if (entry->place && wy_cache_group_admits(entry, NULL) &&
            (capabilities ? grade_of(&newcomer, entry) >= MAX(entry->grade, ABLE)
                          : wy_stage_is_remote(entry->job->demand.stage)))
            g_hash_table_add(counted,
                             wy_cache_group_is_cold(entry) ? (void *)entry->family : entry);
    }
    return g_hash_table_size(counted);
}
