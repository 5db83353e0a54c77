/* The routes for machines that watch the coordinator. */
#include "call.h"

#include "wheelyard/build/runner/attempt.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/projects/status.h"

#include <inttypes.h>

static const WyField wy_pool_report_fields[] = {
    WY_FIELD(WyPoolReport, name),
    WY_FIELD(WyPoolReport, jobs),
    WY_FIELD(WyPoolReport, trouble),
    {0},
};
WY_DEFINE_RECORD(WyPoolReport, wy_pool_report);

static const WyField wy_live_fields[] = {
    WY_FIELD(WyLive, workers),
    WY_FIELD(WyLive, https),
    WY_RECORDS(WyLive, pools, wy_pool_report_type),
    WY_FIELD(WyLive, refused),
    WY_FIELD(WyLive, longest_stall_ms),
    {0},
};
WY_DEFINE_RECORD(WyLive, wy_live);

/* A route's transaction has already proved the database. */
static bool route_health(WyCall *call, GError **error)
{
    int64_t disk = wy_attempt_free_disk(wy_store_folder(call->store));
    bool full = disk && disk < WY_MIN_DISK_BYTES;
    call->response->status = full ? 503 : 200;
    return wy_call_reply(call, json_pack("{ss}", "status", full ? "the disk is full" : "ok"));
}

static const struct {
    const char *name, *help;
} metrics[] = {
    {"cells", "Each project's cells, as their newest runs left them."},
    {"project_cells", "Each project's cells, as `status` counts them."},
    {"project_wheels", "Each project's wheels that are on offer."},
    {"project_attempts_total", "Each project's attempts that have ended."},
    {"project_worker_seconds_total", "The time for which those attempts occupied a slot."},
    {"project_compile_seconds_total", "The CPU time of each project's compilers."},
    {"project_saved_seconds_total", "The CPU time that the compile cache has saved it."},
    {"problems", "What `status` lists besides cells: trouble with recipes and webhooks."},
    {"attempts_total", "Attempts that have ended."},
    {"waiting_alerts", "Alerts that a webhook has yet to accept."},
    {"workers", "Workers that the farm has known."},
    {"published_wheels", "Wheels in the channels."},
    {"published_bytes", "Their size."},
    {"disk_free_bytes", "Room on the state folder's disk."},
    {"resident_bytes", "The coordinator's memory."},
    {"refused_connections_total", "Connections for workers that ended without being welcomed."},
    {"longest_stall_milliseconds",
     "The longest that the event loop has been kept from its sockets."},
    {"pool_jobs", "A pool's jobs on its cluster, pending or running."},
    {"pool_in_trouble", "Whether a pool is failing to start workers."},
};

static void add_count(GPtrArray *counts, const char *metric, const char *labels, int64_t value)
{
    WyCount *count = wy_count_new();
    *count = (WyCount){g_strdup(metric), g_strdup(labels), value};
    g_ptr_array_add(counts, count);
}

static void add_project_counts(GPtrArray *counts, const WyProjectReport *project)
{
    g_autofree char *label = g_strdup_printf("project=\"%s\"", project->name);
    add_count(counts, "project_wheels", label, project->wheels);
    add_count(counts, "project_compile_seconds_total", label, project->compiles->spent_ms / 1000);
    add_count(counts, "project_saved_seconds_total", label, project->compiles->saved_ms / 1000);
    for (const WyField *state = wy_cell_counts_type.fields; state->name; state++) {
        g_autofree char *labels = g_strdup_printf("%s,state=\"%s\"", label, state->name);
        add_count(counts, "project_cells", labels, WY_FIELD_IN(int64_t, &project->counts, state));
    }
}

static GPtrArray *collect_counts(WyStore *store, const WyLive *live)
{
    GPtrArray *counts = wy_store_counts(store);
    g_autoptr(WyFarmReport) farm = wy_farm_status(store);
    WY_EACH (const WyProjectReport, project, farm->projects)
        add_project_counts(counts, project);
    add_count(counts, "problems", NULL, farm->problems->len);

    size_t resident = 0;
    uv_resident_set_memory(&resident);
    add_count(counts, "disk_free_bytes", NULL, wy_attempt_free_disk(wy_store_folder(store)));
    add_count(counts, "resident_bytes", NULL, (int64_t)resident);
    if (!live)
        return counts;
    add_count(counts, "refused_connections_total", NULL, live->refused);
    add_count(counts, "longest_stall_milliseconds", NULL, live->longest_stall_ms);
    WY_EACH (const WyPoolReport, pool, live->pools) {
        g_autofree char *label = g_strdup_printf("pool=\"%s\"", pool->name);
        add_count(counts, "pool_jobs", label, pool->jobs);
        add_count(counts, "pool_in_trouble", label, pool->trouble != NULL);
    }
    return counts;
}

static bool route_metrics(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) counts = collect_counts(call->store, call->api->live);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        const char *name = metrics[i].name;
        g_string_append_printf(text, "# HELP wheelyard_%s %s\n# TYPE wheelyard_%s %s\n", name,
                               metrics[i].help, name,
                               g_str_has_suffix(name, "_total") ? "counter" : "gauge");
        WY_EACH (const WyCount, count, counts) {
            if (!g_str_equal(count->metric, name))
                continue;
            g_string_append_printf(text, "wheelyard_%s", name);
            if (count->labels)
                g_string_append_printf(text, "{%s}", count->labels);
            g_string_append_printf(text, " %" PRId64 "\n", count->value);
        }
    }
    return wy_call_reply_with_text(call, "text/plain; version=0.0.4; charset=utf-8", text);
}

const WyRouteRow wy_health_routes[] = {
    {"GET", "^" WY_HEALTH_PATH "$", route_health},
    {0},
};

const WyRouteRow wy_monitoring_routes[] = {
    {"GET", "^/metrics$", route_metrics},
    {0},
};
