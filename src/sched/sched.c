#include "wheelyard/sched/sched.h"

#define BACKOFF_MS 1000

static const WyField wy_job_fields[] = {
    WY_FIELD(WyJob, id),
    WY_FIELD(WyJob, release),
    WY_FIELD(WyJob, cell),
    WY_STRUCT(WyJob, demand, wy_demand_type),
    WY_FIELD(WyJob, faults),
    WY_FIELD(WyJob, attempt),
    WY_FIELD(WyJob, worker),
    WY_FIELD(WyJob, leased),
    {0},
};
WY_DEFINE_RECORD(WyJob, wy_job);

/* A job is in its stage's queue exactly when it is not leased. */
typedef struct {
    WyJob *job;
    GList place;
    int64_t not_before; /* in the queue */
    int64_t expires;    /* leased, while its worker is away */
    char *why;          /* what was last explained */
} Entry;

typedef struct {
    WyOffer *offer;
    int64_t busy;
} Worker;

struct WySched {
    GHashTable *entries;  /* by job */
    GHashTable *attempts; /* the same entries, by attempt */
    GQueue queues[WY_STAGE_PUBLISH];
    GPtrArray *workers; /* those that are connected, in the order they came */
    int64_t last_attempt;

    /* During a step. */
    int64_t now;
    GPtrArray *out;
};

static void entry_free(void *pointer)
{
    Entry *entry = pointer;
    wy_job_free(entry->job);
    g_free(entry->why);
    g_free(entry);
}

static void worker_free(void *pointer)
{
    wy_offer_free(((Worker *)pointer)->offer);
    g_free(pointer);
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

WySched *wy_sched_new(int64_t last_attempt)
{
    WySched *sched = g_new0(WySched, 1);
    sched->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, entry_free);
    sched->attempts = g_hash_table_new(g_int64_hash, g_int64_equal);
    sched->workers = g_ptr_array_new_with_free_func(worker_free);
    sched->last_attempt = last_attempt;
    return sched;
}

void wy_sched_free(WySched *sched)
{
    g_hash_table_unref(sched->attempts);
    g_hash_table_unref(sched->entries);
    g_ptr_array_unref(sched->workers);
    g_free(sched);
}

static WyDecision *decide(WySched *sched, WyDecisionKind kind, const WyJob *job)
{
    WyDecision *decision = g_new(WyDecision, 1);
    *decision = (WyDecision){kind, job->id, job->attempt, g_strdup(job->worker)};
    g_ptr_array_add(sched->out, decision);
    return decision;
}

static Worker *find_worker(const WySched *sched, const char *name)
{
    WY_EACH (Worker, worker, sched->workers)
        if (wy_equal(worker->offer->name, name))
            return worker;
    return NULL;
}

static Entry *find_attempt(const WySched *sched, const char *worker, int64_t attempt)
{
    Entry *entry = g_hash_table_lookup(sched->attempts, &attempt);
    return entry && wy_equal(entry->job->worker, worker) ? entry : NULL;
}

bool wy_sched_expects(const WySched *sched, const char *worker, int64_t attempt)
{
    return find_attempt(sched, worker, attempt);
}

static int compare_attempts(const void *a, const void *b)
{
    return ((const Entry *)a)->job->attempt < ((const Entry *)b)->job->attempt ? -1 : 1;
}

/* In a fixed order, so that the same events always give the same decisions. */
static GPtrArray *leased_entries(const WySched *sched)
{
    GPtrArray *entries = g_ptr_array_new();
    GHashTableIter all;
    Entry *entry;
    for (g_hash_table_iter_init(&all, sched->attempts);
         g_hash_table_iter_next(&all, NULL, (void **)&entry);)
        if (entry->job->leased)
            g_ptr_array_add(entries, entry);
    wy_list_sort(entries, compare_attempts);
    return entries;
}

/* A job's moves between the queue and a worker. */

static GQueue *queue_of(WySched *sched, const Entry *entry)
{
    return &sched->queues[entry->job->demand.stage];
}

static void explain(WySched *sched, Entry *entry)
{
    g_autofree char *lack = NULL;
    WY_EACH (const Worker, worker, sched->workers)
        if (wy_offer_meets(worker->offer, &entry->job->demand, &lack)) {
            if (entry->why)
                decide(sched, WY_DECIDE_EXPLAIN, entry->job);
            wy_set(&entry->why, NULL);
            return;
        }
    g_autofree char *why = g_strconcat("no worker ", lack ? lack : "is connected", NULL);
    if (!wy_equal(why, entry->why))
        decide(sched, WY_DECIDE_EXPLAIN, entry->job)->why = g_strdup(why);
    wy_set(&entry->why, why);
}

static void explain_all(WySched *sched)
{
    for (size_t stage = 0; stage < G_N_ELEMENTS(sched->queues); stage++)
        for (GList *place = sched->queues[stage].head; place; place = place->next)
            explain(sched, place->data);
}

static void set_attempt(WySched *sched, Entry *entry, int64_t attempt, const char *worker)
{
    g_hash_table_remove(sched->attempts, &entry->job->attempt);
    entry->job->attempt = attempt;
    wy_set(&entry->job->worker, worker);
    if (attempt)
        g_hash_table_insert(sched->attempts, &entry->job->attempt, entry);
}

/* Takes the job out of the queue, or off its worker. */
static void detach(WySched *sched, Entry *entry)
{
    Worker *worker = find_worker(sched, entry->job->worker);
    if (!entry->job->leased)
        g_queue_unlink(queue_of(sched, entry), &entry->place);
    else if (worker && !entry->expires)
        worker->busy--;
    entry->job->leased = false;
    entry->expires = 0;
}

static void enqueue(WySched *sched, Entry *entry)
{
    int64_t faults = MIN(entry->job->faults, WY_MAX_FAULTS);
    entry->not_before = faults ? sched->now + (BACKOFF_MS << faults) : 0;
    g_queue_push_tail_link(queue_of(sched, entry), &entry->place);
    explain(sched, entry);
}

static void lease(WySched *sched, Entry *entry, Worker *worker)
{
    detach(sched, entry);
    entry->job->leased = true;
    wy_set(&entry->why, NULL);
    worker->busy++;
}

static void forget(WySched *sched, Entry *entry)
{
    set_attempt(sched, entry, 0, NULL);
    g_hash_table_remove(sched->entries, &entry->job->id);
}

static void lose(WySched *sched, Entry *entry)
{
    detach(sched, entry);
    bool again = ++entry->job->faults < WY_MAX_FAULTS;
    decide(sched, again ? WY_DECIDE_LOSE : WY_DECIDE_ABANDON, entry->job);
    (again ? enqueue : forget)(sched, entry);
}

/* Later stages go first, so that finished wheels appear while the rest still compile. */
static void fill(WySched *sched, Worker *worker)
{
    for (int stage = WY_STAGE_SMOKE; stage >= WY_STAGE_SNAPSHOT; stage--) {
        GList *place =
            wy_stage_is_remote(stage) != worker->offer->local ? sched->queues[stage].head : NULL;
        while (place && worker->busy < worker->offer->slots) {
            Entry *entry = place->data;
            place = place->next;
            if (entry->not_before > sched->now ||
                !wy_offer_meets(worker->offer, &entry->job->demand, NULL))
                continue;
            lease(sched, entry, worker);
            set_attempt(sched, entry, ++sched->last_attempt, worker->offer->name);
            decide(sched, WY_DECIDE_START, entry->job);
        }
    }
}

/* Events. */

static void on_tick(WySched *sched, const WyEvent *event)
{
    g_autoptr(GPtrArray) entries = leased_entries(sched);
    WY_EACH (Entry, entry, entries)
        if (entry->expires && entry->expires <= sched->now)
            lose(sched, entry);
}

static void on_job(WySched *sched, const WyEvent *event)
{
    Entry *entry = g_new0(Entry, 1);
    entry->job = wy_record_copy(&wy_job_type, event->job);
    entry->place.data = entry;
    g_hash_table_insert(sched->entries, &entry->job->id, entry);
    set_attempt(sched, entry, event->job->attempt, event->job->worker);
    if (entry->job->leased)
        entry->expires = sched->now + WY_LEASE_MS;
    else
        enqueue(sched, entry);
}

static void on_cancel(WySched *sched, const WyEvent *event)
{
    Entry *entry = g_hash_table_lookup(sched->entries, &event->job_id);
    if (!entry)
        return;
    if (entry->job->attempt)
        decide(sched, WY_DECIDE_DROP, entry->job);
    detach(sched, entry);
    forget(sched, entry);
}

static void on_leave(WySched *sched, const WyEvent *event)
{
    if (!g_ptr_array_remove(sched->workers, find_worker(sched, event->worker)))
        return;
    g_autoptr(GPtrArray) entries = leased_entries(sched);
    WY_EACH (Entry, entry, entries)
        if (wy_equal(entry->job->worker, event->worker))
            entry->expires = sched->now + WY_LEASE_MS;
    explain_all(sched);
}

static void drop(WySched *sched, const char *worker, int64_t attempt)
{
    decide(sched, WY_DECIDE_DROP, &(WyJob){.attempt = attempt, .worker = (char *)worker});
}

static void on_join(WySched *sched, const WyEvent *event)
{
    const char *name = event->offer->name;
    on_leave(sched, &(WyEvent){.worker = name});
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){wy_record_copy(&wy_offer_type, event->offer)};
    g_ptr_array_add(sched->workers, worker);

    for (guint i = 0; event->held && i < event->held->len; i++) {
        int64_t attempt = g_array_index(event->held, int64_t, i);
        Entry *entry = find_attempt(sched, name, attempt);
        if (entry) {
            lease(sched, entry, worker);
            decide(sched, WY_DECIDE_RESUME, entry->job);
        } else {
            drop(sched, name, attempt);
        }
    }

    /* What it does not hold, it never got or has lost. */
    g_autoptr(GPtrArray) entries = leased_entries(sched);
    WY_EACH (Entry, entry, entries)
        if (entry->expires && wy_equal(entry->job->worker, name))
            lose(sched, entry);
    explain_all(sched);
}

static void on_result(WySched *sched, const WyEvent *event)
{
    Entry *entry = find_attempt(sched, event->worker, event->attempt);
    if (entry) {
        detach(sched, entry);
        bool again = event->fault == WY_FAULT_FARM && ++entry->job->faults < WY_MAX_FAULTS;
        decide(sched, again ? WY_DECIDE_RETRY : WY_DECIDE_ACCEPT, entry->job);
        set_attempt(sched, entry, 0, NULL);
        (again ? enqueue : forget)(sched, entry);
    }
    drop(sched, event->worker, event->attempt);
}

void wy_sched_step(WySched *sched, const WyEvent *event, int64_t now_ms, GPtrArray *decisions)
{
    static void (*const handlers[])(WySched *, const WyEvent *) = {
        [WY_EVENT_TICK] = on_tick, [WY_EVENT_JOB] = on_job,     [WY_EVENT_CANCEL] = on_cancel,
        [WY_EVENT_JOIN] = on_join, [WY_EVENT_LEAVE] = on_leave, [WY_EVENT_RESULT] = on_result,
    };
    sched->now = now_ms;
    sched->out = decisions;
    handlers[event->kind](sched, event);

    /* Cancellations come in runs, and a slot that one frees must not go to the next. */
    if (event->kind != WY_EVENT_CANCEL && event->kind != WY_EVENT_JOB)
        WY_EACH (Worker, worker, sched->workers)
            fill(sched, worker);
}
