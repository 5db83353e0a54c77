/*
 * Each round asks the cluster which of a pool's jobs there are, so nothing about them need survive
 * a restart. It then retires the workers that have gone, removes the jobs that are of no use, and
 * starts as many as the waiting work calls for.
 */
#include "cluster.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/base/log.h"

#include <inttypes.h>
#include <string.h>

#define POLL_S 10
#define IDLE_EXIT_S 120
#define MAX_BACKOFF_STEPS 6

struct WyPools {
    WyPoolHost host;
    GPtrArray *all;
    GPtrArray *names;
};

typedef struct {
    const WyPools *owner;
    const WyPoolHost *host;
    const WyPoolConfig *config;
    const WyClusterKind *kind;
    WyCluster *cluster;
    WyPoolReport *report;
    WyCapabilities *capabilities; /* those of its last worker; NULL until one has joined */
    GPtrArray *joined;            /* the workers whose joining it has seen */

    enum { RESTING, LISTING, REMOVING, STARTING } request;
    bool knows_jobs; /* the last listing went well */
    int64_t to_start, failures;
    uint64_t next_round, next_start;
    char *obstacle; /* what holds it up at this moment */
    char *failure;  /* what went wrong last, since a worker joined */
} Pool;

static bool is_well(const Pool *pool)
{
    return pool->host->is_well(pool->host->context);
}

static bool is_connected(const Pool *pool, const char *worker)
{
    return pool->host->is_connected(pool->host->context, worker);
}

static uint64_t poll_ms(const Pool *pool)
{
    return (uint64_t)(pool->config->poll ? pool->config->poll : POLL_S) * 1000;
}

/* Trouble. */

static void update_report(Pool *pool)
{
    g_autofree char *text = g_strdup(pool->obstacle ? pool->obstacle : pool->failure);
    if (text) {
        wy_pool_config_mask(pool->config, text, strlen(text));
        wy_take(&text, wy_text_one_line(text));
    }
    if (wy_equal(text, pool->report->trouble))
        return;
    if (text)
        wy_log("pool %s: %s", pool->config->name, text);
    wy_set(&pool->report->trouble, text);
    wy_db_run(pool->host->store, text ? "set_pool_trouble" : "clear_pool_troubles",
              wy_record_to_json(&wy_pool_report_type, pool->report));
}

static void back_off(Pool *pool)
{
    pool->to_start = 0;
    pool->failures = MIN(pool->failures + 1, MAX_BACKOFF_STEPS);
    pool->next_start = uv_now(pool->host->loop) + (poll_ms(pool) << pool->failures);
}

/* Workers that come and go. */

static void note_joined(Pool *pool, const WyWorkerReport *worker)
{
    if (!wy_strings_add_once(pool->joined, worker->name))
        return;
    wy_capabilities_free(pool->capabilities);
    pool->capabilities = wy_record_copy(&wy_capabilities_type, &worker->offer);
    pool->capabilities->disk = 0;
    pool->capabilities->ending = false;
    wy_set(&pool->capabilities->name, pool->config->name);
    wy_set(&pool->failure, NULL);
    pool->failures = 0;
    pool->next_start = 0;
}

/* `job` is NULL if it has left the list. */
static void retire(Pool *pool, const char *worker, const WyClusterJob *job)
{
    const WyPoolHost *host = pool->host;
    bool evicted = job ? job->state != WY_CLUSTER_JOB_ENDED : pool->kind->lists_ended_jobs;
    wy_store_revoke_token(host->store, worker);
    host->retired(host->context, worker, evicted);
    wy_store_forget_worker(host->store, worker);

    g_autofree char *output =
        pool->kind->take_output ? pool->kind->take_output(pool->cluster, worker) : NULL;
    const char *problem = job ? job->problem : output;
    guint at;
    if (g_ptr_array_find_with_equal_func(pool->joined, worker, g_str_equal, &at)) {
        g_ptr_array_remove_index_fast(pool->joined, at);
        if (job && problem && !evicted)
            wy_setf(&pool->failure, "the worker %s died: %s", worker, problem);
    } else if (!evicted && (job || output)) {
        wy_setf(&pool->failure, "a job ended before its worker had joined at %s%s%s", host->address,
                problem && *problem ? ": " : "", problem ? problem : "");
        back_off(pool);
    }
}

static const WyClusterJob *find_job(const GPtrArray *jobs, const char *worker)
{
    WY_EACH (const WyClusterJob, job, jobs)
        if (wy_equal(job->worker, worker))
            return job;
    return NULL;
}

/* A worker that still talks to us outweighs the cluster's doubts, but not its certainty. */
static bool is_alive(const Pool *pool, const char *worker, const WyClusterJob *job)
{
    if (!job || job->state == WY_CLUSTER_JOB_UNREACHABLE)
        return is_connected(pool, worker);
    return job->state == WY_CLUSTER_JOB_PENDING || job->state == WY_CLUSTER_JOB_RUNNING;
}

/* Gives the names of the workers that still have a token. */
static GPtrArray *review_workers(Pool *pool, const GPtrArray *jobs)
{
    g_autoptr(GPtrArray) tokens = wy_store_tokens(pool->host->store);
    g_autoptr(GPtrArray) workers = wy_store_workers(pool->host->store);
    g_autoptr(GPtrArray) own = wy_strings_new();
    WY_EACH (const WyTokenRecord, token, tokens)
        if (wy_equal(token->pool, pool->config->name))
            wy_strings_add(own, token->name);
    WY_EACH (const WyWorkerReport, worker, workers)
        if (wy_strings_has(own, worker->name))
            note_joined(pool, worker);

    GPtrArray *alive = wy_strings_new();
    WY_EACH (const char, worker, own) {
        const WyClusterJob *job = find_job(jobs, worker);
        if (is_alive(pool, worker, job))
            wy_strings_add(alive, worker);
        else
            retire(pool, worker, job);
    }
    return alive;
}

/* Demand. */

static bool a_smoke_test_waits(const Pool *pool)
{
    int64_t waiting;
    g_autoptr(GPtrArray) queue = wy_store_queue(pool->host->store, WY_MAX_CELLS, &waiting);
    WY_EACH (const WyJobReport, job, queue)
        if (job->stage == WY_STAGE_SMOKE)
            return true;
    return false;
}

/* Until one of its workers has joined, nobody knows what they can do: one starts, to find out. */
static int64_t workers_wanted(const Pool *pool)
{
    const WyCapabilities *known = pool->capabilities;
    if (!known && pool->config->gpus && !a_smoke_test_waits(pool))
        return 0;
    int64_t slots = known ? known->slots : 1, most = known ? pool->config->max_workers * slots : 1;
    return (wy_scheduler_backlog(pool->host->scheduler, known, most) + slots - 1) / slots;
}

/* A round. */

static void start_next(Pool *pool)
{
    const WyPoolConfig *config = pool->config;
    if (pool->to_start-- <= 0)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *worker = g_strdup_printf("%s-%08x", config->name, g_random_int());
    g_autofree char *token = wy_store_add_token(
        pool->host->store,
        &(WyTokenRecord){.name = worker, .role = WY_ROLE_WORKER, .pool = config->name},
        pool->host->pin, &error);
    if (!is_well(pool))
        return;
    if (!token) {
        wy_set(&pool->failure, error->message);
        back_off(pool);
        return;
    }

    g_autoptr(GPtrArray) arguments =
        wy_strings_of("--name", worker, config->gpus ? "--smoke-only" : NULL);
    wy_strings_addf(arguments, "--idle-exit=%" PRId64 "s",
                    config->idle_exit ? config->idle_exit : IDLE_EXIT_S);
    wy_strings_extend(arguments, config->options);
    wy_strings_add(arguments, pool->host->address);
    wy_log("pool %s: asking %s for %s", config->name, pool->kind->name, worker);
    pool->report->jobs++;
    pool->request = STARTING;
    pool->kind->start(pool->cluster, worker, arguments, token);
}

/*
 * The job of a pool that has left the settings has no token, so any pool that sees it removes it.
 */
static bool is_another_pools(const Pool *pool, const WyClusterJob *job)
{
    return !wy_equal(job->pool, pool->config->name) &&
           wy_strings_has(pool->owner->names, job->pool);
}

static void reconcile(Pool *pool, const GPtrArray *jobs)
{
    g_autoptr(GPtrArray) alive = review_workers(pool, jobs);
    g_autoptr(GPtrArray) useless = wy_strings_new();
    int64_t wanted = workers_wanted(pool), coming = 0;
    if (!is_well(pool))
        return;
    pool->report->jobs = 0;
    WY_EACH (const WyClusterJob, job, jobs) {
        if (is_another_pools(pool, job))
            continue;
        bool connected = is_connected(pool, job->worker);
        bool pending = job->state == WY_CLUSTER_JOB_PENDING && !connected;
        pool->report->jobs++;
        if (!wy_strings_has(alive, job->worker) || (pending && !wanted)) {
            wy_strings_add(useless, job->id);
            continue;
        }
        coming += !connected;
        if (pending && job->problem && !pool->obstacle)
            wy_set(&pool->obstacle, job->problem);
    }

    int64_t room = pool->config->max_workers - (pool->report->jobs - useless->len);
    pool->to_start = uv_now(pool->host->loop) >= pool->next_start ? MIN(wanted - coming, room) : 0;
    pool->report->jobs = MAX(pool->report->jobs, alive->len);
    if (useless->len) {
        pool->request = REMOVING;
        pool->kind->remove(pool->cluster, useless);
    } else {
        start_next(pool);
    }
}

static void on_done(void *context, const GPtrArray *jobs, const char *problem)
{
    Pool *pool = context;
    bool listed = pool->request == LISTING;
    pool->request = RESTING;
    if (!is_well(pool))
        return;
    if (listed) {
        pool->knows_jobs = !problem;
        wy_set(&pool->obstacle, problem);
        if (!problem)
            reconcile(pool, jobs);
    } else if (problem) {
        wy_set(&pool->failure, problem);
        back_off(pool);
    } else {
        start_next(pool);
    }
    update_report(pool);
}

void wy_pools_tick(WyPools *pools)
{
    uint64_t now = uv_now(pools->host.loop);
    WY_EACH (Pool, pool, pools->all) {
        if (pool->request != RESTING || now < pool->next_round)
            continue;
        pool->next_round = now + poll_ms(pool);
        if (pool->knows_jobs && !pool->report->jobs && !workers_wanted(pool))
            continue;
        pool->request = LISTING;
        pool->kind->list(pool->cluster);
    }
}

/* Starting and stopping. */

static void pool_free(void *pointer)
{
    Pool *pool = pointer;
    pool->kind->free(pool->cluster);
    wy_capabilities_free(pool->capabilities);
    g_ptr_array_unref(pool->joined);
    g_free(pool->obstacle);
    g_free(pool->failure);
    g_free(pool);
}

static void retire_former_pools(const WyPools *pools)
{
    g_autoptr(GPtrArray) tokens = wy_store_tokens(pools->host.store);
    WY_EACH (const WyTokenRecord, token, tokens)
        if (token->pool && !wy_strings_has(pools->names, token->pool)) {
            wy_store_revoke_token(pools->host.store, token->name);
            wy_store_forget_worker(pools->host.store, token->name);
        }
}

WyPools *wy_pools_start(const WyPoolHost *host, const GPtrArray *configs, GPtrArray *reports)
{
    static const WyClusterKind *const kinds[] = {
        [WY_POOL_SLURM] = &wy_slurm_cluster, [WY_POOL_KUBERNETES] = &wy_kubernetes_cluster};
    WyPools *pools = g_new(WyPools, 1);
    *pools = (WyPools){*host, g_ptr_array_new_with_free_func(pool_free), wy_strings_new()};
    WY_EACH (const WyPoolConfig, config, configs) {
        Pool *pool = g_new(Pool, 1);
        *pool = (Pool){pools,
                       &pools->host,
                       config,
                       kinds[config->kind],
                       .report = wy_pool_report_new(),
                       .joined = wy_strings_new()};
        pool->cluster = pool->kind->open(&(WyCluster){pool->host, config, on_done, pool});
        pool->report->name = g_strdup(config->name);
        g_ptr_array_add(reports, pool->report);
        g_ptr_array_add(pools->all, pool);
        wy_strings_add(pools->names, config->name);
    }
    retire_former_pools(pools);
    wy_db_run(host->store, "clear_pool_troubles", WY_NAME(NULL));
    return pools;
}

void wy_pools_stop(WyPools *pools)
{
    WY_EACH (const Pool, pool, pools->all)
        pool->kind->stop(pool->cluster);
    wy_db_run(pools->host.store, "clear_pool_troubles", WY_NAME(NULL));
}

void wy_pools_free(WyPools *pools)
{
    g_ptr_array_unref(pools->all);
    g_ptr_array_unref(pools->names);
    g_free(pools);
}
