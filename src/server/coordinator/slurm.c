/*
 * Workers on Slurm. Each round asks squeue which of a pool's jobs there are, so nothing about them
 * need survive a restart, and then submits or cancels to match what waits. Slurm's word is never
 * taken for anything else: a job that it calls completed may not have run.
 */
#include "private.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/base/log.h"

#include <inttypes.h>

#define POLL_S 10
#define IDLE_EXIT_S 120
#define COMMAND_TIMEOUT_S 120
#define MAX_BACKOFF_STEPS 6

typedef struct {
    WyCoordinator *c;
    const WyPoolConfig *config;
    WyPoolReport *report;
    char *job_name, *output, *script;
    WyCapabilities *capabilities; /* that of its last worker; NULL until one has joined */

    WySupervisor *child;
    uint64_t next_round, next_submission;
    int64_t to_submit, failures;
    bool has_listed;
} Pool;

static void pool_free(void *pointer)
{
    Pool *pool = pointer;
    wy_capabilities_free(pool->capabilities);
    g_free(pool->job_name);
    g_free(pool->output);
    g_free(pool->script);
    g_free(pool);
}

static uint64_t poll_ms(const Pool *pool)
{
    return (uint64_t)(pool->config->poll ? pool->config->poll : POLL_S) * 1000;
}

/* A pool's trouble is public, and bash quotes the line that failed. */
static void mask_settings(const WyPoolConfig *config, GString *text)
{
    g_autofree char *setup = wy_strings_join(config->setup, "\n");
    g_autofree char *options = wy_strings_join(config->sbatch, "\n");
    g_autofree char *all = g_strjoin("\n", setup, options, NULL);
    g_autoptr(GPtrArray) values =
        wy_capture_all("\\b[A-Z_][A-Z\\d_]*=(\"[^\"]*\"|'[^']*'|\\S+)", all);
    g_autoptr(GPtrArray) secrets = wy_capture_all("(wy_[\\w.-]{32,})", text->str);
    WY_EACH (const char, value, values)
        wy_secrets_add(secrets, NULL, value);
    wy_secrets_mask(secrets, text->str, text->len);
}

static void note_trouble(Pool *pool, const char *what, const char *path)
{
    const int64_t shown = WY_MAX_REASON_CHARS / 2, read = shown + WY_MAX_SECRET_PIECE_BYTES;
    g_autoptr(GString) said =
        wy_file_read_part(path, MAX(wy_file_size(path) - read, 0), read, NULL);
    if (said) {
        mask_settings(pool->config, said);
        g_string_erase(said, 0, MAX((gssize)said->len - shown, 0));
    }
    g_autofree char *text = g_strjoin(": ", what, said && said->len ? said->str : NULL, NULL);
    wy_take(&pool->report->trouble, wy_text_one_line(text));
    wy_log("pool %s: %s", pool->config->name, pool->report->trouble);
    pool->to_submit = 0;
    pool->failures = MIN(pool->failures + 1, MAX_BACKOFF_STEPS);
    pool->next_submission = uv_now(pool->c->loop) + (poll_ms(pool) << pool->failures);
}

static void run(Pool *pool, const GPtrArray *argv, WySupervisedExit exited)
{
    g_autoptr(GError) error = NULL;
    remove(pool->output);
    /* sbatch hands all of its variables on to the job. */
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SLURM);
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = pool->output,
                                   .timeout_s = COMMAND_TIMEOUT_S,
                                   .exited = exited,
                                   .context = pool};
    pool->child = wy_supervisor_start(pool->c->loop, &options, &error);
    if (!pool->child)
        note_trouble(pool, error->message, pool->output);
}

/* Says whether the round goes on. */
static bool went_well(Pool *pool, const char *command, const char *how)
{
    g_autofree char *what = g_strconcat(command, " ", how, NULL);
    pool->child = NULL;
    remove(pool->script);
    if (how && !pool->c->halted)
        note_trouble(pool, what, pool->output);
    return !how && !pool->c->halted;
}

static char *log_path(const Pool *pool, const char *worker)
{
    g_autofree char *name = g_strconcat(worker, ".log", NULL);
    g_autofree char *path = wy_path(wy_store_folder(pool->c->store), WY_STATE_POOLS, name);
    return g_canonicalize_filename(path, NULL);
}

/* Submitting. */

static char *script_for(const Pool *pool, const char *worker, const char *token)
{
    const WyPoolConfig *config = pool->config;
    g_autofree char *folder = g_path_get_dirname(pool->c->options.program);
    g_autofree char *beside = wy_path(folder, "wheelyard-worker");
    g_autoptr(GPtrArray) argv =
        wy_strings_of(config->program ? config->program : beside, "--name", worker);
    wy_strings_addf(argv, "--idle-exit=%" PRId64 "s",
                    config->idle_exit ? config->idle_exit : IDLE_EXIT_S);
    wy_strings_extend(argv, config->options);
    wy_strings_add(argv, pool->c->live.workers);

    /* The token is in no argument or variable that Slurm shows, and Slurm's copy of this goes. */
    g_autofree char *setup = wy_strings_join(config->setup, "\n");
    g_autofree char *command = wy_text_shell_line(argv);
    return g_strdup_printf("#!/bin/bash\nset -e\nrm -f -- \"$0\" 2>/dev/null || true\n"
                           "unset SLURM_JWT\n%s\n"
                           "WHEELYARD_WORKER_TOKEN=%s exec %s\n",
                           setup, token, command);
}

static void submit(Pool *pool);

static void on_submitted(const char *how, bool timed_out, void *pool)
{
    if (went_well(pool, "sbatch", how))
        submit(pool);
}

static void submit(Pool *pool)
{
    if (pool->to_submit-- <= 0)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *worker = g_strdup_printf("%s-%08x", pool->config->name, g_random_int());
    g_autofree char *log = log_path(pool, worker);
    g_autofree char *folder = g_path_get_dirname(log);
    g_autofree char *token = wy_store_add_token(
        pool->c->store, &(WyTokenRecord){worker, WY_ROLE_WORKER, pool->config->name},
        wy_identity_pin(pool->c->identity), &error);
    g_autofree char *script = token ? script_for(pool, worker, token) : NULL;
    if (!wy_coordinator_check(pool->c))
        return;
    if (!script || !wy_folder_make(folder, &error) ||
        !g_file_set_contents_full(pool->script, script, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                  &error)) {
        note_trouble(pool, error->message, "");
        return;
    }

    g_autoptr(GPtrArray) argv = wy_strings_of("sbatch", "--output", log);
    wy_strings_extend(argv, pool->config->sbatch);
    wy_strings_addf(argv, "--job-name=%s", pool->job_name);
    wy_strings_addf(argv, "--comment=%s", worker);
    wy_strings_add(argv, pool->script);
    wy_log("pool %s: asking Slurm for %s", pool->config->name, worker);
    pool->report->jobs++;
    run(pool, argv, on_submitted);
}

/* A round. */

/* A token lasts as long as its job. */
static void retire_all_but(Pool *pool, const GPtrArray *listed)
{
    WyStore *store = pool->c->store;
    g_autoptr(GPtrArray) tokens = wy_store_tokens(store);
    WY_EACH (const WyTokenRecord, record, tokens) {
        if (!wy_equal(record->pool, pool->config->name) || wy_strings_has(listed, record->name) ||
            wy_workers_link(pool->c, record->name))
            continue;
        g_autofree char *log = log_path(pool, record->name);
        wy_store_revoke_token(store, record->name);
        if (!wy_store_forget_worker(store, record->name) && wy_file_exists(log))
            note_trouble(pool, "a job ended before its worker had joined", log);
        remove(log);
    }
}

static void on_cancelled(const char *how, bool timed_out, void *pool)
{
    went_well(pool, "scancel", how);
}

/* Until one of its workers has joined, nobody knows what they can do: one starts, to find out. */
static int64_t workers_wanted(const Pool *pool)
{
    int64_t slots = pool->capabilities ? pool->capabilities->slots : 1;
    int64_t most = pool->capabilities ? pool->config->max_workers * slots : 1;
    return (wy_scheduler_backlog(pool->c->dispatcher.sched, pool->capabilities, most) + slots - 1) /
           slots;
}

static void on_listed(const char *how, bool timed_out, void *context)
{
    Pool *pool = context;
    g_autoptr(GString) table = wy_file_read(pool->output, WY_MAX_OUTPUT_BYTES, NULL);
    if (!went_well(pool, "squeue", how) || !table)
        return;
    g_autoptr(GPtrArray) listed = wy_capture_all("(?m)^\\d+ [A-Z_]+ (\\S+)$", table->str);
    g_autoptr(GPtrArray) pending = wy_capture_all("(?m)^(\\d+) PENDING ", table->str);
    pool->has_listed = true;
    pool->report->jobs = listed->len;
    retire_all_but(pool, listed);
    if (!wy_coordinator_check(pool->c))
        return;

    int64_t wanted = workers_wanted(pool);
    if (wanted == 0 && pending->len) {
        g_autoptr(GPtrArray) argv = wy_strings_of("scancel", "--state=PENDING");
        wy_strings_extend(argv, pending);
        run(pool, argv, on_cancelled);
    } else if (uv_now(pool->c->loop) >= pool->next_submission) {
        WY_EACH (const char, worker, listed)
            wanted -= !wy_workers_link(pool->c, worker);
        pool->to_submit = MIN(wanted, pool->config->max_workers - listed->len);
        submit(pool);
    }
}

void wy_slurm_tick(WyCoordinator *c)
{
    uint64_t now = uv_now(c->loop);
    WY_EACH (Pool, pool, c->pools) {
        if (pool->child || now < pool->next_round)
            continue;
        pool->next_round = now + poll_ms(pool);
        if (pool->has_listed && !pool->report->jobs && !workers_wanted(pool))
            continue;
        g_autoptr(GPtrArray) argv = wy_strings_of("squeue", "--me", "--all", "--noheader",
                                                  "--format=%i %T %k", "--name", pool->job_name);
        run(pool, argv, on_listed);
    }
}

void wy_slurm_joined(WyCoordinator *c, const char *name, const WyCapabilities *capabilities)
{
    WY_EACH (Pool, pool, c->pools)
        if (wy_equal(pool->config->name, name)) {
            wy_capabilities_free(pool->capabilities);
            pool->capabilities = wy_record_copy(&wy_capabilities_type, capabilities);
            pool->capabilities->disk = 0;
            wy_set(&pool->capabilities->name, name);
            wy_set(&pool->report->trouble, NULL);
            pool->failures = 0;
            pool->next_submission = 0;
        }
}

void wy_slurm_init(WyCoordinator *c)
{
    c->pools = g_ptr_array_new_with_free_func(pool_free);
    c->live.pools = wy_record_list(&wy_pool_report_type);
    if (c->attached)
        return;
    WY_EACH (const WyPoolConfig, config, c->config->pools) {
        Pool *pool = g_new(Pool, 1);
        *pool = (Pool){c,
                       config,
                       wy_pool_report_new(),
                       g_strdup_printf("wheelyard-%s-%.8s", config->name, c->farm),
                       wy_store_scratch_path(c->store),
                       wy_store_scratch_path(c->store)};
        pool->report->name = g_strdup(config->name);
        g_ptr_array_add(c->live.pools, pool->report);
        g_ptr_array_add(c->pools, pool);
    }
}

void wy_slurm_stop(WyCoordinator *c)
{
    WY_EACH (const Pool, pool, c->pools)
        wy_supervisor_kill(pool->child);
}
