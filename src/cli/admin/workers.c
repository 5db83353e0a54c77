#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/server/api/api.h"
#include "wheelyard/server/db/workers.h"

#include <inttypes.h>

#define POLL_US G_USEC_PER_SEC

typedef struct {
    GPtrArray *workers, *queue, *pools;
    int64_t waiting;
} Farm;
WY_DECLARE_RECORD(Farm, farm);
static const WyField farm_fields[] = {
    WY_RECORDS(Farm, workers, wy_worker_report_type),
    WY_RECORDS(Farm, queue, wy_job_report_type),
    WY_RECORDS(Farm, pools, wy_pool_report_type),
    WY_FIELD(Farm, waiting),
    {0},
};
WY_DEFINE_RECORD(Farm, farm);

static void add_row(GPtrArray *table, const WyWorkerReport *worker)
{
    const WyCapabilities *capabilities = &worker->offer;
    const WyWorkerGpu *gpu = wy_list_at(capabilities->gpus, 0);
    g_autoptr(GPtrArray) work = wy_strings_new();
    WY_EACH (const WyJobReport, job, worker->attempts)
        wy_strings_addf(work, "%s %s %s", wy_stage_names[job->stage], job->project, job->cell);
    if (worker->reason)
        wy_strings_addf(work, "quarantined: %s", worker->reason);

    GPtrArray *row = wy_strings_of(worker->name, worker->state);
    wy_strings_addf(row, "%s%s%s", capabilities->os, capabilities->glibc ? " " : "",
                    capabilities->glibc ? capabilities->glibc : "");
    wy_strings_addf(row, "%" PRId64, capabilities->cores);
    wy_strings_addf(row, "%" PRId64 "G", capabilities->memory / WY_GIB);
    wy_strings_addf(row, "%" PRId64 "G", capabilities->disk / WY_GIB);
    wy_strings_add(row, gpu && gpu->name ? gpu->name : "-");
    g_ptr_array_add(row, capabilities->labels->len ? wy_strings_join(capabilities->labels, ",")
                                                   : g_strdup("-"));
    g_ptr_array_add(row, wy_strings_join(work, "; "));
    g_ptr_array_add(table, row);
}

static void print_farm(const Farm *farm)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "NAME", "STATE", "SYSTEM", "CORES", "MEMORY", "DISK", "GPU", "LABELS",
                     "WORK");
    WY_EACH (const WyWorkerReport, worker, farm->workers)
        add_row(table, worker);
    if (farm->workers->len)
        wy_cli_print_table(table);
    else
        wy_cli_print("No worker has joined. `wheelyard token create NAME` adds one.\n");

    WY_EACH (const WyPoolReport, pool, farm->pools)
        wy_cli_print("Pool %s has %" PRId64 " job%s on its cluster%s%s\n", pool->name, pool->jobs,
                     wy_plural(pool->jobs), pool->trouble ? "; " : "",
                     pool->trouble ? pool->trouble : "");
    g_autoptr(GPtrArray) reasons = wy_strings_new();
    WY_EACH (const WyJobReport, job, farm->queue)
        wy_strings_add_once(reasons, job->reason ? job->reason : "every worker that suits is busy");
    if (farm->waiting)
        wy_cli_print("%" PRId64 " job%s waiting:\n", farm->waiting, wy_plural(farm->waiting));
    WY_EACH (const char, reason, reasons)
        wy_cli_print("  %s\n", reason);
}

static bool any_is_busy(const Farm *farm, const GPtrArray *names)
{
    WY_EACH (const WyWorkerReport, worker, farm->workers)
        if (worker->attempts->len && wy_strings_has(names, worker->name))
            return true;
    return false;
}

static bool change(WyClient *client, const char *action, const GPtrArray *names, GError **error)
{
    WY_EACH (const char, name, names) {
        if (!wy_name_is_valid(name))
            return wy_fail(error, WY_ERROR_INPUT, "no worker is called %s", name);
        g_autoptr(json_t) reply =
            wy_client_post(client, json_object(), error, "/workers/%s/%s", name, action);
        if (!reply)
            return false;
    }
    return true;
}

WyExitStatus wy_cli_workers(WyCli *cli, GError **error)
{
    gboolean wait = false;
    const GOptionEntry options[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "After drain, wait until they have finished"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, G_MAXUINT, error))
        return WY_EXIT_ERROR;
    GPtrArray *names = cli->arguments;
    g_autofree char *action = names->len ? g_ptr_array_steal_index(names, 0) : NULL;
    if (action && (names->len == 0 || !wy_matches("^(drain|resume|forget)$", action)))
        return wy_cli_fail(error, WY_ERROR_INPUT, "usage: wheelyard workers %s",
                           cli->command->arguments);

    /* As a writer would, so that a running coordinator is asked: only it knows who is connected. */
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    if (!client || !change(client, action, names, error))
        return WY_EXIT_ERROR;
    while (true) {
        g_autoptr(json_t) reply = wy_client_get(client, error, "/workers");
        g_autoptr(Farm) farm = reply ? wy_record_from_json(&farm_type, reply, error) : NULL;
        if (!farm)
            return WY_EXIT_ERROR;
        if (wait && wy_client_is_served(client) && any_is_busy(farm, names)) {
            g_usleep(POLL_US);
            continue;
        }
        if (cli->json)
            wy_cli_print_json(reply);
        else
            print_farm(farm);
        return WY_EXIT_YES;
    }
}
