/* `targets`: whether each publish target is up to date. */
#include "wheelyard/cli/release/targets.h"

#include "wheelyard/cli/release/commands.h"
#include "wheelyard/protocol/target_report.h"

#include <inttypes.h>

#define POLL_US 100000

GPtrArray *wy_cli_targets_fetch(WyClient *client, const GPtrArray *names, GError **error)
{
    g_autoptr(json_t) reply = wy_client_get(client, error, "/targets");
    const json_t *targets = json_object_get(reply, "targets");
    g_autoptr(GPtrArray) reports = wy_record_list(&wy_target_report_type);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        g_autoptr(WyTargetReport) report =
            wy_record_from_json(&wy_target_report_type, json_array_get(targets, i), error);
        if (!report)
            return NULL;
        if (!names || !names->len || wy_strings_has(names, report->name))
            g_ptr_array_add(reports, g_steal_pointer(&report));
    }
    return reply ? g_steal_pointer(&reports) : NULL;
}

bool wy_cli_targets_any_busy(const GPtrArray *reports, bool include_waiting)
{
    WY_EACH (const WyTargetReport, report, reports)
        if (report->busy || (include_waiting && report->state == WY_SYNC_WAITING))
            return true;
    return false;
}

bool wy_cli_targets_are_busy(WyClient *client)
{
    g_autoptr(GPtrArray) reports = wy_cli_targets_fetch(client, NULL, NULL);
    return reports && wy_cli_targets_any_busy(reports, false);
}

static char *describe(const WyTargetReport *report)
{
    GString *text = g_string_new(report->problem);
    int64_t wait_s = (report->next_attempt_at - g_get_real_time() / 1000 + 999) / 1000;
    g_autofree char *wait = wait_s > 0 ? wy_text_duration(wait_s) : NULL;
    if (wait)
        g_string_append_printf(text, "%snext attempt in %s", text->len ? "; " : "", wait);
    WY_EACH (const char, refusal, report->refused)
        g_string_append_printf(text, "%s%s", text->len ? "\n  " : "", refusal);
    return g_string_free(text, false);
}

/* Says whether every target is current or, with `lenient`, at least pending. */
static bool report_outdated(WyClient *client, bool lenient)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) reports = wy_cli_targets_fetch(client, NULL, &error);
    if (!reports) {
        fprintf(stderr, "The targets may not be up to date: %s\n", error->message);
        return false;
    }
    bool current = true, acceptable = true;
    WY_EACH (const WyTargetReport, report, reports) {
        if (report->state == WY_SYNC_CURRENT)
            continue;
        g_autofree char *why = describe(report);
        fprintf(stderr, "The target %s is not up to date%s%s\n", report->name, *why ? ": " : ".",
                why);
        current = false;
        acceptable &= lenient && report->state == WY_SYNC_PENDING;
    }
    if (!current)
        fputs("Its users still get the older files. `wheelyard publish` uploads the rest, and "
              "`wheelyard targets` shows the progress.\n",
              stderr);
    return acceptable;
}

bool wy_cli_targets_check(WyClient *client)
{
    return report_outdated(client, false);
}

bool wy_cli_targets_confirm(WyClient *client, WyListingChange change)
{
    static const int timeout_s[] = {
        [WY_AFTER_RELEASE] = 60, [WY_AFTER_PROMOTE] = 10, [WY_AFTER_YANK] = 30};
    bool served = wy_client_is_served(client);
    int64_t deadline = g_get_monotonic_time() + timeout_s[change] * G_TIME_SPAN_SECOND;
    while (served && g_get_monotonic_time() < deadline && wy_cli_targets_are_busy(client))
        g_usleep(POLL_US);
    return report_outdated(client, !served || change != WY_AFTER_YANK);
}

WyExitStatus wy_cli_targets_print(const WyCli *cli, const GPtrArray *reports)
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
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_READ, NULL, 0, 0, error);
    g_autoptr(GPtrArray) reports = client ? wy_cli_targets_fetch(client, NULL, error) : NULL;
    return reports ? wy_cli_targets_print(cli, reports) : WY_EXIT_ERROR;
}
