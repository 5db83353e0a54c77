/* `targets`, `publish` and `promote`. */
#include "targets.h"

#include "publishing_commands.h"
#include "wheelyard/coordinator/config.h"
#include "wheelyard/os/signals.h"
#include "wheelyard/os/system.h"
#include "wheelyard/publish/publisher.h"
#include "wheelyard/store/targets.h"

#include <inttypes.h>

#define POLL_MS 100

static GPtrArray *fetch(WyClient *client, GError **error)
{
    g_autoptr(json_t) reply = wy_client_get(client, error, "/targets");
    const json_t *targets = json_object_get(reply, "targets");
    g_autoptr(GPtrArray) reports = wy_record_list(&wy_target_report_type);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        void *report =
            wy_record_from_json(&wy_target_report_type, json_array_get(targets, i), error);
        if (!report)
            return NULL;
        g_ptr_array_add(reports, report);
    }
    return reply ? g_steal_pointer(&reports) : NULL;
}

/* Only those with these names, if there are any. */
static GPtrArray *fetch_named(WyClient *client, const GPtrArray *names, GError **error)
{
    GPtrArray *reports = fetch(client, error);
    for (guint i = reports && names->len ? reports->len : 0; i-- > 0;)
        if (!wy_strings_has(names, ((WyTargetReport *)reports->pdata[i])->name))
            g_ptr_array_remove_index(reports, i);
    return reports;
}

/* Those who are patient also sit out a long back-off, or a rate limit. */
static bool any_is_busy(const GPtrArray *reports, bool patient)
{
    WY_EACH (const WyTargetReport, report, reports)
        if (report->busy || (patient && report->state == WY_SYNC_WAITING))
            return true;
    return false;
}

bool wy_cli_targets_are_busy(WyClient *client)
{
    g_autoptr(GPtrArray) reports = fetch(client, NULL);
    return reports && any_is_busy(reports, false);
}

static char *describe(const WyTargetReport *report)
{
    GString *text = g_string_new(report->problem);
    int64_t wait_s = (report->next_attempt_at - wy_store_now() + 999) / 1000;
    g_autofree char *wait = wait_s > 0 ? wy_text_duration(wait_s) : NULL;
    if (wait)
        g_string_append_printf(text, "%snext attempt in %s", text->len ? "; " : "", wait);
    WY_EACH (const char, refusal, report->refused)
        g_string_append_printf(text, "%s%s", text->len ? "\n  " : "", refusal);
    return g_string_free(text, false);
}

bool wy_cli_targets_check(WyClient *client)
{
    bool current = true;
    g_autoptr(GPtrArray) reports = fetch(client, NULL);
    for (guint i = 0; reports && i < reports->len; i++) {
        const WyTargetReport *report = reports->pdata[i];
        if (report->state == WY_SYNC_CURRENT)
            continue;
        g_autofree char *why = describe(report);
        fprintf(stderr, "The target %s is not up to date%s%s\n", report->name, *why ? ": " : ".",
                why);
        current = false;
    }
    if (!current)
        fputs("`wheelyard publish` delivers what is left, and so does a running coordinator.\n",
              stderr);
    return current;
}

static WyExitStatus print_reports(const WyCli *cli, const GPtrArray *reports)
{
    bool current = true;
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    g_autoptr(GString) notes = g_string_new(NULL);
    wy_cli_table_add(table, "TARGET", "KIND", "STATE", "WHEELS", "PLACE");
    WY_EACH (const WyTargetReport, report, reports) {
        g_autofree char *wheels = g_strdup_printf("%" PRId64 " of %" PRId64,
                                                  report->wheels - report->pending, report->wheels);
        g_autofree char *why = describe(report);
        wy_cli_table_add(table, report->name, report->kind, wy_sync_state_names[report->state],
                         wheels, report->place);
        if (*why)
            g_string_append_printf(notes, "%s%s: %s\n", notes->len ? "" : "\n", report->name, why);
        current &= report->state == WY_SYNC_CURRENT;
    }
    g_autoptr(json_t) json =
        json_pack("{so}", "targets", wy_records_to_json(&wy_target_report_type, reports));
    if (cli->json) {
        wy_cli_print_json(json);
    } else if (reports->len) {
        wy_cli_print_table(table);
        wy_cli_print("%s", notes->str);
    } else {
        wy_cli_print("No target is known. Name some under \"targets\" in the coordinator's "
                     "configuration, then run `wheelyard publish`.\n");
    }
    return current ? WY_EXIT_YES : WY_EXIT_NO;
}

WyExitStatus wy_cli_targets(WyCli *cli, GError **error)
{
    g_autoptr(WyClient) client = wy_cli_parse(cli, WY_CLI_SERVER, NULL, 0, 0, error)
                                     ? wy_client_open(cli, WY_STORE_READ, error)
                                     : NULL;
    g_autoptr(GPtrArray) reports = client ? fetch(client, error) : NULL;
    return reports ? print_reports(cli, reports) : WY_EXIT_ERROR;
}

/* `publish`. With no coordinator, it is the publisher for as long as it runs. */

typedef struct {
    WyCli *cli;
    gboolean verify, wait;
    WyClient *client;
    WyPublisher *publisher;
    WySignals signals;
    uv_timer_t poll;
    GError *error;
} Run;

static void end(void *context)
{
    Run *run = context;
    wy_signals_close(&run->signals);
    uv_close((uv_handle_t *)&run->poll, NULL);
    if (run->publisher)
        wy_publisher_stop(run->publisher);
}

static void on_poll(uv_timer_t *poll)
{
    Run *run = poll->data;
    if (run->publisher)
        wy_publisher_tick(run->publisher);
    g_autoptr(GPtrArray) reports = fetch_named(run->client, run->cli->arguments, &run->error);
    if (!reports || !any_is_busy(reports, run->wait))
        end(run);
}

static WyExitStatus follow(Run *run, GError **error)
{
    const GPtrArray *names = run->cli->arguments;
    g_autoptr(json_t) queued = wy_client_post(
        run->client, json_pack("{so sb}", "targets", wy_json_strings(names), "verify", run->verify),
        error, "/publish");
    if (!queued)
        return WY_EXIT_ERROR;
    run->poll.data = run;
    uv_timer_init(uv_default_loop(), &run->poll);
    uv_timer_start(&run->poll, on_poll, 0, POLL_MS);
    wy_signals_watch(&run->signals, uv_default_loop(), end, run);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (run->error) {
        g_propagate_error(error, run->error);
        return WY_EXIT_ERROR;
    }
    g_autoptr(GPtrArray) reports = fetch_named(run->client, names, error);
    return reports ? print_reports(run->cli, reports) : WY_EXIT_ERROR;
}

static WyExitStatus publish_here(Run *run, const char *config_path, GError **error)
{
    WyCli *cli = run->cli;
    g_autoptr(WyFarmConfig) config = wy_farm_config_load(config_path, cli->state, error);
    if (config && config->targets->len == 0)
        wy_error_set(error, WY_ERROR_INPUT, "%s%s names no \"targets\"; see docs/publishing.md",
                     config_path ? config_path : cli->state,
                     config_path ? "" : "/" WY_STATE_CONFIG);
    if (!config || *error)
        return WY_EXIT_ERROR;
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_WRITE, error);
    g_autoptr(WyPublisher) publisher = run->publisher =
        store ? wy_publisher_start(uv_default_loop(), store, config->targets, wy_system_program(),
                                   error)
              : NULL;
    if (!publisher)
        return WY_EXIT_ERROR;
    if (cli->arguments->len)
        wy_publisher_restrict(publisher, cli->arguments);
    g_autoptr(WyClient) client = wy_client_over(&(WyApi){store, cli->shelf});
    run->client = client;
    return follow(run, error);
}

WyExitStatus wy_cli_publish(WyCli *cli, GError **error)
{
    Run run = {cli};
    g_autofree char *config = NULL;
    const GOptionEntry options[] = {
        {"verify", 0, 0, G_OPTION_ARG_NONE, &run.verify,
         "Check every file's hash again, and mend what differs"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &run.wait, "Also sit out rate limits and outages"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config,
         "With no coordinator: its settings (STATE/" WY_STATE_CONFIG ")", "FILE"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_parse(cli, WY_CLI_SERVER, options, 0, G_MAXUINT, error)
                                     ? wy_client_open(cli, WY_STORE_WRITE, error)
                                     : NULL;
    if (!client)
        return WY_EXIT_ERROR;
    if (!wy_client_is_served(client)) {
        g_clear_pointer(&client, wy_client_free);
        return publish_here(&run, config, error);
    }
    if (config) {
        wy_error_set(error, WY_ERROR_INPUT,
                     "a coordinator is running, with its own settings; leave out --config");
        return WY_EXIT_ERROR;
    }
    run.client = client;
    return follow(&run, error);
}

WyExitStatus wy_cli_deliver(WyCli *cli, GError **error)
{
    bool delivered = wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error) &&
                     wy_publisher_deliver(wy_cli_argument(cli, 0), error);
    return delivered ? WY_EXIT_YES : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_promote(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_SERVER, NULL, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *release = cli->arguments->len ? wy_cli_argument(cli, 0) : "latest";
    if (!wy_matches("^(\\d{1,18}|latest)\\z", release)) {
        wy_error_set(error, WY_ERROR_INPUT, "a release is a number or \"latest\", not \"%s\"",
                     release);
        return WY_EXIT_ERROR;
    }
    g_autoptr(WyClient) client = wy_client_open(cli, WY_STORE_WRITE, error);
    g_autoptr(json_t) reply =
        client ? wy_client_post(client, json_object(), error, "/releases/%s/promote", release)
               : NULL;
    if (!reply)
        return WY_EXIT_ERROR;

    int64_t id = wy_json_get_int(reply, "release"), cells = wy_json_get_int(reply, "promoted");
    if (cli->json)
        wy_cli_print_json(reply);
    else if (json_is_true(json_object_get(reply, "was_held")))
        wy_cli_print("Promoted release %" PRId64 ": %" PRId64 " cell%s published\n", id, cells,
                     wy_plural(cells));
    else
        wy_cli_print("Release %" PRId64 " is not held\n", id);
    if (!wy_client_is_served(client))
        wy_cli_targets_check(client);
    return WY_EXIT_YES;
}
