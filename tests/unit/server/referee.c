/*
 * The invariants, checked against a record of its own. I6 and I7 are not the scheduler's to keep.
 */
#include "simulation.h"

#include "wheelyard/server/db/workers.h"

#include <stdlib.h>

typedef struct {
    int64_t id, attempt, max_jobs, faults;
    char *worker;
    bool leased, ended;

    /* By the number of a file. */
    int64_t compiler[FILES + 1]; /* the attempt that has it now, or 0 */
    bool compiled[FILES + 1];
} Job;

static guint32 current_seed;

void referee_foul(const char *rule, const char *condition)
{
    fprintf(stderr, "seed %u broke the rule that %s: %s\n", current_seed, rule, condition);
    _Exit(EXIT_FAILURE);
}

static void job_free(void *job)
{
    g_free(((Job *)job)->worker);
    g_free(job);
}

void referee_start(World *world, guint32 seed)
{
    current_seed = seed;
    world->attempts = g_hash_table_new(NULL, NULL);
    world->helpers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    world->jobs = g_hash_table_new_full(NULL, NULL, NULL, job_free);
    world->passed = wy_map_new();
    world->names = wy_map_new();
}

static Job *job_of(World *world, int64_t id)
{
    Job *job = g_hash_table_lookup(world->jobs, GINT_TO_POINTER(id));
    if (!job) {
        job = g_new0(Job, 1);
        job->id = id;
        g_hash_table_insert(world->jobs, GINT_TO_POINTER(id), job);
    }
    return job;
}

static bool is_open(World *world, const WyJob *row)
{
    return wy_store_open_job_of(world->dispatcher.store, row->release, row->cell) == row->id;
}

static int64_t running_on(World *world, const char *worker, WyStage stage)
{
    int64_t count = 0;
    g_autoptr(GPtrArray) open = wy_store_open_jobs(world->dispatcher.store, 0, 0);
    WY_EACH (const WyJob, job, open)
        count += job->leased && job->demand.stage == stage && wy_equal(job->worker, worker);
    return count;
}

static void watch_start(World *world, const WyDecision *decision, Job *job)
{
    const Machine *machine = world_machine(world, decision->worker);
    g_autoptr(WyJob) row = wy_store_job(world->dispatcher.store, job->id);
    require(!job->leased && !job->ended && is_open(world, row),
            "a job runs in one place at a time");
    require(g_hash_table_insert(world->attempts, GINT_TO_POINTER(decision->attempt), job),
            "no attempt's number is used twice");
    require(machine->connected && !machine->drained && !machine->quarantined,
            "only a worker in service is given work");
    require(wy_capabilities_lack(machine->capabilities, &row->demand) == WY_LACKS_NOTHING,
            "a worker is given only what it can do");
    require(running_on(world, decision->worker, row->demand.stage) <= machine->capabilities->slots,
            "a worker is given no more than its slots");
    require(decision->max_jobs == job->max_jobs, "a build gets half the jobs after memory ran out");
    job->attempt = decision->attempt;
    job->leased = true;
    wy_set(&job->worker, decision->worker);
}

static void watch_result(World *world, const WyDecision *decision, const WyEvent *event, Job *job)
{
    const WyResult *result = event->result;
    require(!job->ended && job->attempt == event->attempt && wy_equal(job->worker, event->worker),
            "a result counts once, and only the last attempt's (I4)");
    bool halves = result->out_of_memory && result->jobs > 1;
    job->ended = decision->kind == WY_DECIDE_ACCEPT;
    require(job->ended || result->fault == WY_FAULT_FARM, "only the farm's faults are retried");
    require(job->ended ? !halves : halves || ++job->faults < WY_MAX_FAULTS,
            "a job is retried a few times");
    job->max_jobs = halves ? result->jobs / 2 : job->max_jobs;
    job->attempt = 0;
    job->leased = false;

    g_autoptr(WyJob) row = wy_store_job(world->dispatcher.store, job->id);
    const char *sha256 = g_hash_table_lookup(result->inputs, WY_BLOB_WHEEL);
    g_autofree char *proof = g_strjoin(" ", wy_stage_names[row->demand.stage], sha256, NULL);
    if (!result->fault)
        wy_map_set(world->passed, proof, "");
}

/* The worker will now forget its result, so a job that still waits for it has lost it. */
static void watch_drop(World *world, const WyDecision *decision)
{
    const Job *job = g_hash_table_lookup(world->attempts, GINT_TO_POINTER(decision->attempt));
    if (!job || job->ended || job->attempt != decision->attempt ||
        !wy_equal(job->worker, decision->worker))
        return;
    g_autoptr(WyJob) row = wy_store_job(world->dispatcher.store, job->id);
    require(!is_open(world, row), "a result is committed before it is acknowledged (I3, I4)");
}

/* Helpers. */

static bool is_helper(World *world, int64_t attempt)
{
    return g_hash_table_contains(world->helpers, GINT_TO_POINTER(attempt));
}

static void watch_help(World *world, const WyDecision *decision, Job *job)
{
    const Machine *machine = world_machine(world, decision->worker);
    g_autoptr(WyJob) row = wy_store_job(world->dispatcher.store, job->id);
    require(job->leased && row->demand.stage == WY_STAGE_BUILD, "only a running build is helped");
    require(g_hash_table_insert(world->attempts, GINT_TO_POINTER(decision->attempt), job),
            "no attempt's number is used twice");
    require(machine->connected && !machine->drained && !machine->quarantined &&
                machine->capabilities->compile_cache &&
                wy_capabilities_lack(machine->capabilities, &row->demand) == WY_LACKS_NOTHING,
            "only a worker in service, with a cache, helps with a build that it could do");
    g_hash_table_insert(world->helpers, GINT_TO_POINTER(decision->attempt),
                        g_strdup(decision->worker));
}

static void watch_claim(World *world, const WyDecision *decision)
{
    Job *job = g_hash_table_lookup(world->attempts, GINT_TO_POINTER(decision->attempt));
    int64_t file = decision->request, other = job->compiler[file];
    require(!is_helper(world, other) && !(job->leased && other == job->attempt),
            "no file is compiled in two places at once");
    require(!is_helper(world, decision->attempt) || !job->compiled[file],
            "no helper gets a file that has been compiled");
    job->compiler[file] = decision->attempt;
    job->compiled[file] = false;
}

/* A coordinator that starts knows of no claim, and one that loses a worker forgets that one's. */
static void forget_claims(World *world, const char *worker)
{
    bool all = world_machine(world, worker)->capabilities->local;
    g_autoptr(GList) jobs = g_hash_table_get_values(world->jobs);
    for (const GList *each = jobs; each; each = each->next)
        for (int file = 1; file <= FILES; file++) {
            Job *job = each->data;
            job->compiled[file] &= !all;
            if (all || (wy_equal(job->worker, worker) && job->compiler[file] == job->attempt))
                job->compiler[file] = 0;
        }
    if (all)
        g_hash_table_remove_all(world->helpers);
}

static void inspect_helper(void *attempt, void *worker, void *world)
{
    require(running_on(world, worker, WY_STAGE_BUILD) <
                world_machine(world, worker)->capabilities->slots,
            "a helper takes one of its worker's slots");
}

static void watch_event(World *world, const WyEvent *event)
{
    Job *job = g_hash_table_lookup(world->attempts, GINT_TO_POINTER(event->attempt));
    if (event->kind == WY_EVENT_JOIN || event->kind == WY_EVENT_LEAVE)
        forget_claims(world, event->worker ? event->worker : event->capabilities->name);
    if (event->kind != WY_EVENT_RELEASE || job->compiler[event->request] != event->attempt)
        return;
    job->compiler[event->request] = 0;
    job->compiled[event->request] =
        is_helper(world, event->attempt) || (job->leased && job->attempt == event->attempt);
}

void referee_watch(World *world, const WyEvent *event, const GPtrArray *decisions)
{
    if (event)
        watch_event(world, event);
    WY_EACH (const WyDecision, decision, decisions) {
        Job *job = job_of(world, decision->job);
        switch (decision->kind) {
        case WY_DECIDE_START:
            watch_start(world, decision, job);
            break;
        case WY_DECIDE_RESUME:
            require(!job->ended && job->attempt == decision->attempt,
                    "an attempt that was reassigned is not taken back (I4)");
            job->leased = true;
            break;
        case WY_DECIDE_ACCEPT:
        case WY_DECIDE_RETRY:
            require(event && event->result, "only a result ends an attempt");
            watch_result(world, decision, event, job);
            break;
        case WY_DECIDE_HAND_OVER:
        case WY_DECIDE_LOSE:
        case WY_DECIDE_ABANDON:
            require(job->leased, "only a running attempt is lost");
            job->leased = false;
            job->ended = decision->kind == WY_DECIDE_ABANDON;
            break;
        case WY_DECIDE_DROP:
            watch_drop(world, decision);
            break;
        case WY_DECIDE_QUARANTINE:
        case WY_DECIDE_END_QUARANTINE:
            world_machine(world, decision->worker)->quarantined =
                decision->kind == WY_DECIDE_QUARANTINE;
            break;
        case WY_DECIDE_HELP:
            watch_help(world, decision, job);
            break;
        case WY_DECIDE_END_HELP:
        case WY_DECIDE_CANCEL_HELP:
            require(g_hash_table_remove(world->helpers, GINT_TO_POINTER(decision->attempt)),
                    "a helper ends once");
            break;
        case WY_DECIDE_GRANT:
            watch_claim(world, decision);
            break;
        case WY_DECIDE_REFUSE:
        case WY_DECIDE_EXPLAIN:
            break;
        }
    }
}

static void inspect_wheels(World *world)
{
    WyStore *store = world->dispatcher.store;
    g_autoptr(GPtrArray) wheels = wy_store_wheels_of_version(store, "demo", "1.0");
    WY_EACH (const WyWheel, wheel, wheels) {
        if (!wheel->sha256)
            continue;
        const char *known = g_hash_table_lookup(world->names, wheel->filename);
        g_autofree char *audit = g_strconcat("audit ", wheel->sha256, NULL);
        g_autofree char *smoke = g_strconcat("smoke ", wheel->sha256, NULL);
        require(!wheel->published_at || (g_hash_table_contains(world->passed, audit) &&
                                         g_hash_table_contains(world->passed, smoke)),
                "only bytes that passed are published (I1)");
        require(!known || g_str_equal(known, wheel->sha256), "a name keeps its bytes (I2)");
        require(wy_store_has_blob(store, wheel->sha256), "a row names only a stored blob (I3)");
        wy_map_set(world->names, wheel->filename, wheel->sha256);
    }
}

static void inspect_queue(World *world)
{
    g_autoptr(GPtrArray) open = wy_store_open_jobs(world->dispatcher.store, 0, 0);
    WY_EACH (const WyJob, job, open) {
        bool possible = job->leased;
        for (const Machine *m = world->machines; m <= world->machines + WORKERS; m++)
            possible |= m->connected && !m->drained && !m->quarantined &&
                        wy_capabilities_lack(m->capabilities, &job->demand) == WY_LACKS_NOTHING;
        g_autoptr(WyCell) cell =
            possible ? NULL : wy_store_cell(world->dispatcher.store, job->cell);
        require(possible || (cell && cell->reason && g_str_has_prefix(cell->reason, "no worker")),
                "a job that no worker can run says why (I4)");
    }
}

void referee_inspect(World *world)
{
    inspect_wheels(world);
    inspect_queue(world);
    g_hash_table_foreach(world->helpers, inspect_helper, world);
    require(!wy_store_open(world->folder, WY_STORE_WRITE, NULL), "there is one writer (I5)");
}

void referee_finish(World *world)
{
    referee_inspect(world);
    g_autoptr(GPtrArray) open = wy_store_open_jobs(world->dispatcher.store, 0, 0);
    require(open->len == 0, "every job ends");
    g_autoptr(GPtrArray) attempts = wy_store_attempts(world->dispatcher.store, 1, NULL);
    WY_EACH (const WyAttemptReport, attempt, attempts)
        require(attempt->outcome != WY_OUTCOME_RUNNING, "every attempt ends, and every helper");
    g_autoptr(GPtrArray) counts = wy_store_counts(world->dispatcher.store);
    WY_EACH (const WyCount, count, counts)
        require(!count->labels || !wy_matches("queued|running", count->labels), "every cell ends");
    g_hash_table_unref(world->attempts);
    g_hash_table_unref(world->helpers);
    g_hash_table_unref(world->jobs);
    g_hash_table_unref(world->passed);
    g_hash_table_unref(world->names);
}
