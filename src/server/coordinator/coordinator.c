/* Starting, stopping, and the periodic work between. */
#include "private.h"

#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/projects/settings.h"
#include "wheelyard/util/base/log.h"

#include <inttypes.h>
#include <malloc.h>

#define TICK_MS 250
#define GC_MS UINT64_C(3600000)
#define TRIM_MS 10000
#define LARGE_BUFFER_BYTES (2 << 20)
#define LONG_STALL_MS 5000
#define TURN_NS UINT64_C(20000000)
#define LOCAL_SLOTS 4

static const WyField wy_coordinator_address_fields[] = {
    WY_FIELD(WyCoordinatorAddress, http),
    WY_FIELD(WyCoordinatorAddress, https),
    WY_FIELD(WyCoordinatorAddress, workers),
    {0},
};
WY_DEFINE_RECORD(WyCoordinatorAddress, wy_coordinator_address);

/* Cleans up what the last coordinator left. If that was a `build`, nobody waits for its release. */
static bool take_over(WyStore *store, GError **error)
{
    wy_store_begin(store);
    wy_store_worker_left(store, NULL);
    g_autoptr(GArray) releases = wy_store_orphaned_releases(store);
    for (guint i = 0; i < releases->len; i++)
        wy_pipeline_cancel(store, g_array_index(releases, int64_t, i), NULL,
                           "its build was interrupted");
    return wy_store_commit(store, error);
}

static void empty_trash(uv_work_t *work)
{
    wy_store_empty_trash(work->data);
}

static void on_trash_emptied(uv_work_t *work, int status)
{
    g_free(work);
}

static void empty_trash_later(WyCoordinator *c)
{
    uv_work_t *work = g_new(uv_work_t, 1);
    work->data = c->store;
    uv_queue_work(c->loop, work, empty_trash, on_trash_emptied);
}

static void collect_garbage(WyCoordinator *c)
{
    if (!c->config->gc && !wy_projects_have_retention(c->store))
        return;
    const WyGcLimits *limits = c->config->gc ? c->config->gc : &(WyGcLimits){0};
    g_autoptr(GError) error = NULL;
    g_autoptr(WyGcReport) report = wy_maintenance_gc(c->store, limits, &error);
    if (!report)
        wy_log("gc: %s", error->message);
    else if (report->freed || report->over)
        wy_log("gc: freed %" PRId64 " MiB%s", report->freed / WY_MIB,
               report->over ? "; what must be kept is over max_size" : "");
    empty_trash_later(c);
}

static void on_changed(void *context, const WyApiChange *change)
{
    WyCoordinator *c = context;
    wy_coordinator_step(c, NULL);
    wy_workers_review(c, change);
    if (change->trash)
        empty_trash_later(c);
}

static uint64_t busy_ns(const WyCoordinator *c)
{
    return uv_hrtime() - uv_metrics_idle_time(c->loop);
}

/* A turn of the loop, less the time that it spent waiting, is how long a socket may go unread. */
static void note_stall(WyCoordinator *c)
{
    uint64_t stall_ms = c->busy_ns ? (busy_ns(c) - c->busy_ns) / 1000000 : 0;
    c->live.longest_stall_ms = MAX(c->live.longest_stall_ms, (int64_t)stall_ms);
    if (stall_ms < LONG_STALL_MS)
        return;
    uv_update_time(c->loop);
    c->next_expiry = MAX(c->next_expiry, uv_now(c->loop) + MIN(stall_ms, WY_LEASE_MS));
}

static void on_tick(uv_timer_t *tick)
{
    WyCoordinator *c = tick->data;
    wy_local_attempts_tick(c);
    if (c->halted)
        return;
    if (!c->attached && uv_now(c->loop) >= c->next_gc) {
        c->next_gc = uv_now(c->loop) + GC_MS;
        collect_garbage(c);
    }
    /* Starting a child costs in proportion to the heap, which a large release leaves half empty. */
    if (uv_now(c->loop) >= c->next_trim) {
        c->next_trim = uv_now(c->loop) + TRIM_MS;
        malloc_trim(0);
    }
    wy_publisher_tick(c->publisher);
    if (c->alerter)
        wy_alerter_tick(c->alerter);
    wy_uploads_tick(c);
    if (wy_coordinator_check(c) && c->pools)
        wy_pools_tick(c->pools);
    if (!c->halted)
        wy_miss_counter_save(c->api.misses, c->store, false);
    /* After a long stall, those who called meanwhile get as long again before a lease runs out. */
    note_stall(c);
    wy_coordinator_step(c, uv_now(c->loop) >= c->next_expiry ? &(WyEvent){WY_EVENT_TICK} : NULL);
}

static void stay_awake(uv_idle_t *busy)
{
}

/* Each result costs a commit, and hundreds can come at once. The sockets get their turn between. */
static void take_results(WyCoordinator *c)
{
    uint64_t end = uv_hrtime() + TURN_NS;
    while (!c->stopped && uv_hrtime() < end && (c->results.length || wy_uploads_advance(c))) {
        WyQueuedResult *queued = g_queue_pop_head(&c->results);
        if (!queued)
            continue;
        wy_coordinator_step(c, &(WyEvent){WY_EVENT_RESULT, .worker = queued->worker,
                                          .attempt = queued->attempt, .result = queued->result});
        wy_queued_result_free(queued);
    }
}

static void on_turn(uv_prepare_t *turn)
{
    WyCoordinator *c = turn->data;
    take_results(c);
    if (c->stopped)
        return;
    if (c->results.length || c->upload_queue.length)
        uv_idle_start(&c->busy, stay_awake);
    else
        uv_idle_stop(&c->busy);
    note_stall(c);
    c->busy_ns = busy_ns(c);
    wy_server_refresh(c->server);
}

/* Its children died with its last run, which joining with none of them tells the scheduler. */
static void join_itself(WyCoordinator *c)
{
    g_autoptr(WyCapabilities) itself = wy_capabilities_new();
    itself->name = g_strdup(WY_LOCAL_WORKER);
    itself->local = true;
    itself->slots = LOCAL_SLOTS;
    wy_coordinator_step(c, &(WyEvent){WY_EVENT_JOIN, .capabilities = itself});
}

WyCoordinator *wy_coordinator_start(uv_loop_t *loop, const WyCoordinatorOptions *options,
                                    GError **error)
{
    /* Left to itself, glibc raises this to 32 MiB, and each thread then keeps its large buffers. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES);
    g_autoptr(WyFarmConfig) config = options->config
                                         ? wy_record_copy(&wy_farm_config_type, options->config)
                                         : wy_farm_config_load(NULL, options->state, error);
    /* Its first tick runs gc, which is how a farm that died of a full disk recovers by itself. */
    if (config && config->gc)
        wy_state_release_reserve(options->state);
    g_autoptr(WyStore) store = config ? wy_store_open(options->state, WY_STORE_WRITE, error) : NULL;
    if (!store || !take_over(store, error))
        return NULL;

    g_autofree char *profiles = wy_path(options->state, WY_STATE_PROFILES);
    bool attached = !options->workers.ss_family;
    g_autoptr(WyCoordinator) c = g_new(WyCoordinator, 1);
    *c = (WyCoordinator){.loop = loop,
                         .options = *options,
                         .api = {store, wy_profile_set_open(profiles), on_changed, c, &c->live},
                         .dispatcher = {store, wy_scheduler_new(wy_store_last_attempt(store)),
                                        attached ? -1 : 0, attached},
                         .farm = wy_store_farm(store),
                         .attached = attached,
                         .links = g_hash_table_new(NULL, NULL),
                         .peers = g_hash_table_new(g_str_hash, g_str_equal)};
    c->config = g_steal_pointer(&config);
    c->store = g_steal_pointer(&store);
    c->api.site = c->config->site;
    c->api.misses = wy_miss_counter_load(c->store);
    uv_timer_init(loop, &c->tick);
    uv_prepare_init(loop, &c->turn);
    uv_idle_init(loop, &c->busy);
    c->tick.data = c->turn.data = c;
    c->compile_cache = wy_compile_cache_new(c);
    wy_uploads_init(c);
    wy_local_attempts_init(c);
    c->live.pools = wy_record_list(&wy_pool_report_type);
    g_autofree char *address = wy_path(options->state, WY_STATE_ADDRESS);
    if (!wy_listeners_open(c, error) ||
        !wy_record_save(&wy_coordinator_address_type, &c->address, address, error) ||
        !(c->publisher =
              wy_publisher_start(loop, c->store, c->config->targets, options->program, error)) ||
        (!attached && !(c->alerter = wy_alerter_start(loop, c->store, c->config->alerts,
                                                      options->program, error)))) {
        wy_coordinator_stop(c);
        uv_run(loop, UV_RUN_NOWAIT);
        return NULL;
    }

    uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
    uv_prepare_start(&c->turn, on_turn);
    uv_timer_start(&c->tick, on_tick, TICK_MS, TICK_MS);
    c->refresher = wy_verdict_refresher_start(loop, c->store);
    if (!attached)
        wy_coordinator_start_pools(c);
    wy_server_start(c->server);
    if (!attached) /* or the compilers of a `build` would inherit it */
        wy_server_yield();
    if (c->config->recipes && !attached)
        c->schedule = wy_sync_schedule_start(loop, c->store, c->config->recipes, options->program);
    join_itself(c);
    return g_steal_pointer(&c);
}

const WyCoordinatorAddress *wy_coordinator_address(const WyCoordinator *c)
{
    return &c->address;
}

const WyApi *wy_coordinator_api(const WyCoordinator *c)
{
    return &c->api;
}

void wy_coordinator_run_release(WyCoordinator *c, int64_t release)
{
    c->dispatcher.release = release;
    wy_coordinator_step(c, NULL);
}

void wy_coordinator_stop(WyCoordinator *c)
{
    if (c->stopped)
        return;
    c->stopped = c->halted = true;
    if (c->publisher)
        wy_publisher_stop(c->publisher);
    if (c->alerter)
        wy_alerter_stop(c->alerter);
    g_clear_pointer(&c->refresher, wy_verdict_refresher_stop);
    g_clear_pointer(&c->schedule, wy_sync_schedule_stop);
    wy_local_attempts_stop(c);
    if (c->pools)
        wy_pools_stop(c->pools);
    wy_workers_stop(c);
    wy_listeners_close(c);
    uv_close((uv_handle_t *)&c->tick, NULL);
    uv_close((uv_handle_t *)&c->turn, NULL);
    uv_close((uv_handle_t *)&c->busy, NULL);
}

void wy_coordinator_free(WyCoordinator *c)
{
    g_autofree char *address = wy_path(wy_store_folder(c->store), WY_STATE_ADDRESS);
    remove(address);
    wy_miss_counter_save(c->api.misses, c->store, true);
    wy_miss_counter_free(c->api.misses);
    wy_store_worker_left(c->store, NULL);
    g_clear_pointer(&c->publisher, wy_publisher_free);
    g_clear_pointer(&c->alerter, wy_alerter_free);
    g_clear_pointer(&c->identity, wy_identity_free);
    g_hash_table_unref(c->links);
    g_hash_table_unref(c->peers);
    g_queue_clear_full(&c->results, wy_queued_result_free);
    g_queue_clear(&c->upload_queue);
    g_hash_table_unref(c->uploads);
    wy_compile_cache_free(c->compile_cache);
    g_hash_table_unref(c->local_attempts);
    g_clear_pointer(&c->pools, wy_pools_free);
    g_ptr_array_unref(c->live.pools);
    wy_scheduler_free(c->dispatcher.sched);
    wy_profile_set_free(c->api.profile_set);
    wy_store_close(c->store);
    wy_farm_config_free(c->config);
    g_free(c->address.http);
    g_free(c->address.https);
    g_free(c->address.workers);
    g_free(c->live.workers);
    g_free(c->farm);
    g_free(c);
}
