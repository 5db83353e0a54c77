/* The routes of those who run the farm: workers, tokens and gc. */
#include "call.h"

#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/maintenance/maintenance.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/net/tls.h"

#define QUEUE_LISTED 200

static bool route_workers(WyCall *call, GError **error)
{
    const WyLive *live = call->api->live;
    int64_t waiting;
    g_autoptr(GPtrArray) workers = wy_store_workers(call->store);
    g_autoptr(GPtrArray) queue = wy_store_queue(call->store, QUEUE_LISTED, &waiting);
    if (!live) /* a coordinator that was killed has not noted that they left */
        WY_EACH (WyWorkerReport, worker, workers)
            wy_set(&worker->state, "away");
    return wy_call_reply(
        call,
        json_pack("{so sI so so}", "workers", wy_records_to_json(&wy_worker_report_type, workers),
                  "waiting", waiting, "queue", wy_records_to_json(&wy_job_report_type, queue),
                  "pools",
                  live ? wy_records_to_json(&wy_pool_report_type, live->pools) : json_array()));
}

static bool route_change_worker(WyCall *call, GError **error)
{
    const char *name = wy_call_capture(call, 1), *action = wy_call_capture(call, 2);
    bool forget = g_str_equal(action, "forget");
    call->change.worker = name;
    if (!call->api->live)
        wy_store_worker_left(call->store, NULL);
    if (forget ? wy_store_forget_worker(call->store, name)
               : wy_store_drain_worker(call->store, name, g_str_equal(action, "drain")))
        return route_workers(call, error);
    return wy_fail(error, WY_ERROR_NOT_FOUND, "no worker %sis called %s",
                   forget ? "that is away " : "", name);
}

static bool route_tokens(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) tokens = wy_store_tokens(call->store);
    return wy_call_reply(
        call, json_pack("{so}", "tokens", wy_records_to_json(&wy_token_record_type, tokens)));
}

/* A pin would shut out a proxy's certificate, so people's tokens have one only for our HTTPS. */
static bool route_create_token(WyCall *call, GError **error)
{
    const WyLive *live = call->api->live;
    g_autofree char *path = wy_path(wy_store_folder(call->store), WY_STATE_IDENTITY);
    g_autoptr(WyTokenRecord) record = wy_record_from_json(&wy_token_record_type, call->body, error);
    g_autoptr(WyIdentity) identity = record ? wy_identity_open(path, error) : NULL;
    if (!identity)
        return false;
    wy_set(&record->pool, NULL);
    const char *address = !live                            ? NULL
                          : record->role == WY_ROLE_WORKER ? live->workers
                                                           : live->https;
    bool pinned = record->role == WY_ROLE_WORKER || address;
    g_autofree char *token =
        wy_store_add_token(call->store, record, pinned ? wy_identity_pin(identity) : NULL, error);
    call->response->status = 201;
    return token &&
           wy_call_reply(call, json_pack("{ss ss ss ss? so}", "name", record->name, "role",
                                         wy_role_names[record->role], "token", token, "address",
                                         address, "projects", wy_json_strings(record->projects)));
}

static bool route_revoke_token(WyCall *call, GError **error)
{
    const char *name = call->change.revoked = wy_call_capture(call, 1);
    return wy_store_revoke_token(call->store, name)
               ? route_tokens(call, error)
               : wy_fail(error, WY_ERROR_NOT_FOUND, "no token is called %s", name);
}

/* Files may go only after the commit, so this steps out of the route's transaction. */
static bool route_gc(WyCall *call, GError **error)
{
    g_autoptr(WyGcLimits) limits = wy_record_from_json(&wy_gc_limits_type, call->body, error);
    if (!limits)
        return false;
    if (limits->keep < 0 || limits->keep > G_MAXUINT || limits->max_size < 0)
        return wy_fail(error, WY_ERROR_INPUT, "keep or max_size is out of range");
    wy_store_rollback(call->store);
    g_autoptr(WyGcReport) report = wy_maintenance_gc(call->store, limits, error);
    call->change.trash = call->api->live;
    if (!call->change.trash)
        wy_store_empty_trash(call->store);
    wy_store_begin(call->store);
    return report && wy_call_reply(call, wy_record_to_json(&wy_gc_report_type, report));
}

#define NAME "/([^/]+)"

const WyRouteRow wy_farm_routes[] = {
    {"GET", WY_V1 "/workers$", route_workers},
    {"POST", WY_V1 "/workers" NAME "/(drain|resume|forget)$", route_change_worker, WY_CHANGES},
    {"GET", WY_V1 "/tokens$", route_tokens, WY_READS_SECRETS},
    {"POST", WY_V1 "/tokens$", route_create_token, WY_CHANGES},
    {"POST", WY_V1 "/tokens" NAME "/revoke$", route_revoke_token, WY_CHANGES},
    {"POST", WY_V1 "/gc$", route_gc, WY_CHANGES},
    {0},
};
