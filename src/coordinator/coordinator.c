/* Starting and stopping. */
#include "private.h"

#include <string.h>

#define TICK_MS 250
#define LOCAL_SLOTS 4

static const WyField wy_coordinator_address_fields[] = {
    WY_FIELD(WyCoordinatorAddress, http),
    WY_FIELD(WyCoordinatorAddress, workers),
    {0},
};
WY_DEFINE_RECORD(WyCoordinatorAddress, wy_coordinator_address);

static char *read_or_make_token(const char *state, GError **error)
{
    g_autofree char *path = wy_path(state, WY_STATE_TOKEN);
    g_autoptr(GString) kept = wy_file_read(path, 4096, NULL);
    if (kept && *g_strstrip(kept->str))
        return g_strdup(kept->str);

    guchar secret[30];
    if (uv_random(NULL, NULL, secret, sizeof secret, 0, NULL) != 0)
        return wy_fail_null(error, WY_ERROR_FAILED, "the system gives no random bytes for a token");
    g_autofree char *token = g_strdelimit(g_base64_encode(secret, sizeof secret), "+/", '_');
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    bool written =
        g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
    return written ? g_steal_pointer(&token) : NULL;
}

/* A `build` that was killed has left its release unfinished, and nobody waits for it. */
static bool cancel_stranded(WyStore *store, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(int64_t));
    wy_store_begin(store);
    g_autoptr(GArray) releases = wy_store_stranded_releases(store);
    for (guint i = 0; i < releases->len; i++)
        wy_pipeline_cancel(store, g_array_index(releases, int64_t, i), NULL,
                           "its build was interrupted", jobs);
    return wy_store_commit(store, error);
}

static bool open_doors(WyCoordinator *c, GError **error)
{
    g_autofree char *token = read_or_make_token(c->options.state, error);
    if (!token ||
        !(c->server = wy_server_start(c->loop, &c->api, token, &c->options.http, error)) ||
        (!c->attached && !wy_peers_listen(c, error)))
        return false;

    g_autofree char *http = wy_address_format(&c->options.http);
    g_autofree char *reachable = wy_substitute("^(0\\.0\\.0\\.0|\\[::\\]):", http, "localhost:");
    g_autofree char *path = wy_path(c->options.state, WY_STATE_ADDRESS);
    c->address.http = g_strconcat("http://", reachable, NULL);
    return wy_record_save(&wy_coordinator_address_type, &c->address, path, error);
}

static void on_tick(uv_timer_t *tick)
{
    WyCoordinator *c = tick->data;
    wy_tasks_tick(c);
    wy_coordinator_step(c, &(WyEvent){WY_EVENT_TICK}, NULL);
}

WyCoordinator *wy_coordinator_start(uv_loop_t *loop, const WyCoordinatorOptions *options,
                                    GError **error)
{
    g_autoptr(WyStore) store = wy_store_open(options->state, WY_STORE_WRITE, error);
    if (!store || !cancel_stranded(store, error))
        return NULL;

    g_autofree char *profiles = wy_path(options->state, WY_STATE_PROFILES);
    g_autoptr(WyCoordinator) c = g_new(WyCoordinator, 1);
    *c = (WyCoordinator){loop,
                         *options,
                         .api = {store, wy_shelf_open(profiles), wy_coordinator_catch_up, c},
                         .sched = wy_sched_new(wy_store_last_attempt(store)),
                         .farm = wy_store_farm(store),
                         .attached = !options->workers.ss_family,
                         .tick.data = c};
    c->store = g_steal_pointer(&store);
    uv_timer_init(loop, &c->tick);
    wy_peers_init(c);
    wy_uploads_init(c);
    wy_tasks_init(c);
    if (!open_doors(c, error)) {
        wy_coordinator_stop(c);
        uv_run(loop, UV_RUN_NOWAIT);
        return NULL;
    }

    /* Its children died with its last run, which joining with none of them tells the scheduler. */
    g_autoptr(WyOffer) itself = wy_offer_new();
    itself->name = g_strdup(WY_LOCAL_WORKER);
    itself->local = true;
    itself->slots = LOCAL_SLOTS;
    wy_coordinator_catch_up(c, NULL);
    wy_coordinator_step(c, &(WyEvent){WY_EVENT_JOIN, .offer = itself}, NULL);
    uv_timer_start(&c->tick, on_tick, TICK_MS, TICK_MS);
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
    c->release = release;
    wy_coordinator_catch_up(c, NULL);
}

void wy_coordinator_stop(WyCoordinator *c)
{
    if (c->stopped)
        return;
    c->stopped = c->halted = true;
    wy_tasks_stop(c);
    wy_peers_stop(c);
    g_clear_pointer(&c->server, wy_server_stop);
    uv_close((uv_handle_t *)&c->tick, NULL);
}

void wy_coordinator_free(WyCoordinator *c)
{
    g_autofree char *address = wy_path(wy_store_folder(c->store), WY_STATE_ADDRESS);
    remove(address);
    g_ptr_array_unref(c->links);
    g_hash_table_unref(c->peers);
    g_hash_table_unref(c->uploads);
    g_hash_table_unref(c->tasks);
    wy_sched_free(c->sched);
    wy_shelf_free(c->api.shelf);
    wy_store_close(c->store);
    g_free(c->address.http);
    g_free(c->address.workers);
    g_free(c->farm);
    g_free(c);
}
