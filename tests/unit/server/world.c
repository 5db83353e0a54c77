/* Workers, a network and a maintainer, all unreliable, and all driven by one seed. */
#include "simulation.h"

#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>
#include <string.h>

#define STORMY_TURNS 150
#define CALM_TURNS 3000

typedef struct {
    WyJobSpec *spec;
    WyResult *result;
    int64_t ready_at;
    bool known, reported;

    /* A build claims its files one by one, and is ready only after the last. */
    int files_passed;
    enum { BETWEEN_FILES, CLAIMING, COMPILING } state;
} Work;

typedef struct {
    WyDecisionKind kind; /* downwards */
    int64_t attempt, request;
    WyJobSpec *spec;
    WyResult *result; /* upwards */
} Message;

static GHashTable *tally;

static void count(const char *what)
{
    guint before = GPOINTER_TO_UINT(g_hash_table_lookup(tally, what));
    g_hash_table_insert(tally, (char *)what, GUINT_TO_POINTER(before + 1));
}

static bool chance(World *world, int percent)
{
    return g_rand_int_range(world->dice, 0, 100) < percent;
}

static bool mishap(World *world, int percent, const char *what)
{
    bool happens = !world->calm && chance(world, percent);
    if (happens)
        count(what);
    return happens;
}

static void work_free(void *pointer)
{
    Work *work = pointer;
    wy_job_spec_free(work->spec);
    wy_result_free(work->result);
    g_free(work);
}

static void message_free(void *pointer)
{
    Message *message = pointer;
    wy_job_spec_free(message->spec);
    wy_result_free(message->result);
    g_free(message);
}

Machine *world_machine(World *world, const char *name)
{
    Machine *machine = world->machines;
    while (!g_str_equal(machine->capabilities->name, name))
        machine++;
    return machine;
}

/* What each stage gives. */

static void output(World *world, WyResult *result, const char *name, const char *text)
{
    g_autofree char *sha256 = wy_hash_bytes(text, strlen(text));
    g_autofree char *path = wy_store_blob_path(world->dispatcher.store, sha256);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    wy_map_set(result->outputs, name, sha256);
}

static void pass(World *world, const WyJobSpec *spec, WyResult *result)
{
    g_autofree char *unique = g_strdup_printf("bytes of attempt %" PRId64, spec->attempt);
    const char *wheel = g_hash_table_lookup(spec->inputs, WY_BLOB_WHEEL);
    if (wheel)
        wy_map_set(result->inputs, WY_BLOB_WHEEL, mishap(world, 3, "wrong bytes") ? unique : wheel);
    if (spec->stage == WY_STAGE_SNAPSHOT) {
        output(world, result, WY_BLOB_SOURCE, "source");
    } else if (spec->stage == WY_STAGE_BUILD) {
        g_autofree char *tag = wy_replace(spec->target.python, ".", "");
        bool windows = g_str_equal(spec->target.os, "windows");
        wy_setf(&result->wheel, "demo-1.0-cp%s-cp%s-%s.whl", tag, tag,
                windows ? "win_amd64" : "linux_x86_64");
        result->profile = wy_hash_bytes("", 0);
        output(world, result, WY_BLOB_WHEEL, unique);
    } else if (spec->stage == WY_STAGE_STAMP) {
        g_autoptr(WyWheelName) name = wy_stamp_label(spec->wheel, &spec->target, NULL);
        wy_set(&name->build, spec->build_tag);
        result->wheel = wy_wheel_name_format(name);
        output(world, result, WY_BLOB_WHEEL, unique);
        output(world, result, WY_BLOB_METADATA, "Name: demo");
    } else if (spec->stage == WY_STAGE_AUDIT) {
        output(world, result, WY_BLOB_MANIFEST, "{\"needs\":{\"gpu_code\":{\"cubin\":[\"8.0\"]}}}");
    } else {
        result->evidence = wy_evidence_new();
        wy_record_assign(&wy_build_config_type, &result->evidence->target, &spec->target);
    }
}

static WyResult *perform(World *world, const Machine *machine, const WyJobSpec *spec)
{
    WyResult *result = wy_result_new();
    result->jobs = spec->stage != WY_STAGE_BUILD ? 0 : spec->max_jobs ? spec->max_jobs : 4;
    result->out_of_memory = mishap(world, 5, "out of memory");
    if (result->out_of_memory || mishap(world, machine->is_broken ? 100 : 5, "farm fault"))
        wy_result_set_fault(result, WY_FAULT_FARM, "the farm failed");
    else if (mishap(world, 3, "package fault"))
        wy_result_set_fault(result, WY_FAULT_PACKAGE, "the package failed");
    else if (!spec->helps)
        pass(world, spec, result);
    return result;
}

/* The coordinator. */

static void restart(World *world);

static void step(World *world, const WyEvent *event)
{
    WyStore *store = world->dispatcher.store;
    bool fails = event && event->kind == WY_EVENT_RESULT && mishap(world, 2, "failed commit");
    if (fails)
        wy_store_fail(store, g_error_new(WY_ERROR, WY_ERROR_FAILED, "the disk is full"));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) decisions =
        wy_dispatch_step(&world->dispatcher, event, world->now, &error);
    if (!fails && error)
        referee_foul("the store takes every decision", error->message);
    if (decisions)
        referee_watch(world, event, decisions);
    if (!decisions || (decisions->len && mishap(world, 2, "crash after a commit"))) {
        restart(world);
        return;
    }

    static const char *const names[] = {"start",    "resume",      "drop",           "accept",
                                        "retry",    "lose",        "abandon",        "hand over",
                                        "explain",  "quarantine",  "end quarantine", "help",
                                        "end help", "cancel help", "grant",          "refuse"};
    WY_EACH (const WyDecision, decision, decisions) {
        count(names[decision->kind]);
        bool is_sent = decision->kind <= WY_DECIDE_DROP || decision->kind == WY_DECIDE_HELP ||
                       decision->request;
        Machine *to = is_sent ? world_machine(world, decision->worker) : NULL;
        if (!to || !to->connected)
            continue;
        Message *message = g_new(Message, 1);
        *message = (Message){decision->kind, decision->attempt, decision->request};
        if (decision->kind == WY_DECIDE_START || decision->kind == WY_DECIDE_HELP) {
            message->spec = wy_pipeline_job_spec(store, decision->job, decision->attempt);
            message->spec->max_jobs = decision->max_jobs;
            message->spec->helps = decision->kind == WY_DECIDE_HELP;
        }
        g_queue_push_tail(&to->down, message);
    }
}

static void unplug(Machine *machine)
{
    machine->connected = false;
    g_queue_clear_full(&machine->up, message_free);
    g_queue_clear_full(&machine->down, message_free);
    WY_EACH (Work, work, machine->work) {
        work->known = false;
        work->state = work->state == CLAIMING ? COMPILING : work->state;
    }
}

static void join(World *world, Machine *machine)
{
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int64_t));
    WY_EACH (const Work, work, machine->work)
        g_array_append_val(held, work->spec->attempt);
    machine->connected = true;
    step(world, &(WyEvent){WY_EVENT_JOIN, .capabilities = machine->capabilities, .held = held,
                           .status = wy_store_worker_status(world->dispatcher.store,
                                                            machine->capabilities->name)});
}

static void start(World *world)
{
    WyStore *store = wy_store_open(world->folder, WY_STORE_WRITE, NULL);
    world->dispatcher = (WyDispatcher){store, wy_scheduler_new(wy_store_last_attempt(store))};
    join(world, &world->machines[WORKERS]);
}

static void stop(World *world)
{
    for (int i = 0; i <= WORKERS; i++)
        unplug(&world->machines[i]);
    g_ptr_array_set_size(world->machines[WORKERS].work, 0);
    wy_scheduler_free(world->dispatcher.sched);
    wy_store_close(world->dispatcher.store);
}

static void restart(World *world)
{
    stop(world);
    start(world);
}

/* Workers. */

static void obey(World *world, Machine *machine, Message *message)
{
    if (message->spec) {
        bool is_long = message->spec->stage == WY_STAGE_BUILD;
        Work *work = g_new(Work, 1);
        *work =
            (Work){g_steal_pointer(&message->spec), NULL,
                   world->now + g_rand_int_range(world->dice, 1, is_long ? 300000 : 20000), true};
        g_ptr_array_add(machine->work, work);
    }
    WY_EACH (Work, work, machine->work)
        if (work->spec->attempt == message->attempt && message->request) {
            work->state = COMPILING;
        } else if (work->spec->attempt == message->attempt) {
            work->known = true;
            work->reported = false;
            if (message->kind == WY_DECIDE_DROP)
                g_ptr_array_remove(machine->work, work);
            break;
        }
    message_free(message);
}

static void send_result(Machine *machine, const Work *work)
{
    Message *message = g_new(Message, 1);
    *message = (Message){.attempt = work->spec->attempt,
                         .result = wy_record_copy(&wy_result_type, work->result)};
    g_queue_push_tail(&machine->up, message);
}

/* A step may restart the coordinator, but that leaves a worker's work where it is. */
static void compile(World *world, const Machine *machine, Work *work)
{
    int file = work->spec->helps ? FILES - work->files_passed : work->files_passed + 1;
    g_autofree char *key = g_strdup_printf("%d", file);
    const WyClaim claim = {key, machine->is_broken ? "odd" : "usual", FILES};
    WyEvent event = {work->state == COMPILING ? WY_EVENT_RELEASE : WY_EVENT_CLAIM,
                     .worker = machine->capabilities->name, .attempt = work->spec->attempt,
                     .request = file, .claim = &claim};
    work->files_passed += work->state == COMPILING;
    work->state = work->state == COMPILING ? BETWEEN_FILES : work->known ? CLAIMING : COMPILING;
    if (work->known)
        step(world, &event);
}

static bool has_files_left(const Machine *machine, const Work *work)
{
    return work->spec->stage == WY_STAGE_BUILD && machine->capabilities->compile_cache &&
           work->files_passed < FILES;
}

static void labour(World *world, Machine *machine)
{
    while (machine->down.length && (world->calm || chance(world, 70)))
        obey(world, machine, g_queue_pop_head(&machine->down));
    WY_EACH (Work, work, machine->work) {
        if (has_files_left(machine, work) && work->state != CLAIMING)
            compile(world, machine, work);
        if (!work->result && work->ready_at <= world->now && !has_files_left(machine, work))
            work->result = perform(world, machine, work->spec);
        if (!work->result || !machine->connected)
            continue;
        if ((work->known && !work->reported) || mishap(world, 15, "late or repeated result"))
            send_result(machine, work);
        work->reported |= work->known;
    }
    while (machine->up.length && (world->calm || chance(world, 70))) {
        Message *message = g_queue_pop_head(&machine->up);
        const Machine *sender = &world->machines[g_rand_int_range(world->dice, 0, WORKERS)];
        if (sender != machine && sender->connected && mishap(world, 5, "another's result"))
            step(world, &(WyEvent){WY_EVENT_RESULT, .worker = sender->capabilities->name,
                                   .attempt = message->attempt, .result = message->result});
        if (machine->connected)
            step(world, &(WyEvent){WY_EVENT_RESULT, .worker = machine->capabilities->name,
                                   .attempt = message->attempt, .result = message->result});
        message_free(message);
    }
}

static void set_drained(World *world, Machine *machine, bool drained)
{
    const char *name = machine->capabilities->name;
    if (!wy_store_drain_worker(world->dispatcher.store, name, drained))
        return;
    machine->drained = drained;
    machine->quarantined &= drained;
    step(world, &(WyEvent){WY_EVENT_WORKER_STATUS, .worker = name,
                           .status = wy_store_worker_status(world->dispatcher.store, name)});
}

static void weather(World *world, Machine *machine)
{
    bool dies = mishap(world, 1, "worker killed");
    if (dies)
        g_ptr_array_set_size(machine->work, 0);
    if (machine->connected && (dies || mishap(world, 3, "connection cut"))) {
        unplug(machine);
        if (mishap(world, 20, "cut unnoticed"))
            join(world, machine);
        else
            step(world, &(WyEvent){WY_EVENT_LEAVE, .worker = machine->capabilities->name,
                                   .for_good = dies && chance(world, 50),
                                   .hands_over = chance(world, 50)});
    } else if (!machine->connected && (world->calm || chance(world, 20))) {
        join(world, machine);
    } else if (machine->drained ? chance(world, 10) : mishap(world, 1, "drain")) {
        set_drained(world, machine, !machine->drained);
    }
}

/* The maintainer. */

static void submit(World *world)
{
    g_autoptr(WySubmission) submission = wy_submission_new();
    wy_setf(&submission->matrix,
            "{name: demo, source: {sdist: demo}, smoke: {gpu: %s},"
            " matrix: {torch: 2.13.0, cuda: 13.0, python: [3.11, 3.12, 3.13], os: [linux%s]}}",
            chance(world, 30) ? "required" : "optional", chance(world, 30) ? ", windows" : "");
    wy_set(&submission->file, "matrix.yaml");
    submission->rebuild = chance(world, 60);
    require(wy_pipeline_submit(world->dispatcher.store, submission, NULL), "a matrix is taken");
}

static void meddle(World *world, int turn)
{
    WyStore *store = world->dispatcher.store;
    g_autoptr(GPtrArray) some = wy_strings_of(chance(world, 50) ? "*" : "*py3.12*");
    wy_store_begin(store);
    if (turn == 0 || mishap(world, 1, "another release"))
        submit(world);
    else if (mishap(world, 1, "cancel"))
        wy_pipeline_cancel(store, 1, some, "cancelled");
    else if (mishap(world, 2, "retry by hand"))
        wy_pipeline_retry(store, 1, some, WY_STAGE_PLAN);
    require(wy_store_commit(store, NULL), "the store takes every request");
}

/* Between them, the first two can do anything. */
static void build_machines(World *world)
{
    for (int i = 0; i <= WORKERS; i++) {
        WyCapabilities *capabilities = wy_capabilities_new();
        capabilities->name = g_strdup_printf("machine-%d", i);
        capabilities->local = i == WORKERS;
        capabilities->os = g_strdup(i == 1 ? "windows" : "linux");
        capabilities->slots = g_rand_int_range(world->dice, 1, 3);
        capabilities->smoke_only = i > 1 && chance(world, 20);
        capabilities->compile_cache = chance(world, 80) ? g_strdup(capabilities->name) : NULL;
        wy_strings_add(capabilities->toolkits, "13.0");
        if (i < 2 || chance(world, 40)) {
            WyWorkerGpu *gpu = wy_worker_gpu_new();
            gpu->capability = g_strdup(i < 2 ? "8.6" : "9.0");
            g_ptr_array_add(capabilities->gpus, gpu);
        }
        world->machines[i] =
            (Machine){capabilities, .work = g_ptr_array_new_with_free_func(work_free),
                      .is_broken = i < WORKERS && chance(world, 20)};
    }
}

static bool is_busy(World *world)
{
    g_autoptr(GPtrArray) open = wy_store_open_jobs(world->dispatcher.store, 0, 0);
    return open->len;
}

void world_run(guint32 seed, GHashTable *totals)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    World world = {dice, 1, .folder = folder};
    tally = totals;
    referee_start(&world, seed);
    build_machines(&world);
    start(&world);

    for (int turn = 0; turn < STORMY_TURNS + CALM_TURNS && !(world.calm && !is_busy(&world));
         turn++) {
        world.calm = turn >= STORMY_TURNS;
        world.now += g_rand_int_range(dice, 1, chance(&world, 10) ? 200000 : 20000);
        meddle(&world, turn);
        step(&world, &(WyEvent){WY_EVENT_TICK});
        if (mishap(&world, 1, "restart"))
            restart(&world);
        for (int i = 0; i <= WORKERS; i++) {
            if (i < WORKERS)
                weather(&world, &world.machines[i]);
            labour(&world, &world.machines[i]);
        }
        if (turn % 5 == 0)
            referee_inspect(&world);
    }

    g_autoptr(GPtrArray) wheels = wy_store_wheels_of_version(world.dispatcher.store, "demo", "1.0");
    WY_EACH (const WyWheel, wheel, wheels)
        count(wheel->published_at ? "published" : "not published");
    referee_finish(&world);
    stop(&world);
    for (int i = 0; i <= WORKERS; i++) {
        wy_capabilities_free(world.machines[i].capabilities);
        g_ptr_array_unref(world.machines[i].work);
    }
}
