#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/server/maintenance/maintenance.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/signals.h"

#include <inttypes.h>

#define DEFAULT_KEEP "30d"

static void print_report(const WyGcReport *report)
{
    g_autofree char *freed = wy_text_size(report->freed);
    g_autofree char *size = wy_text_size(report->size);
    wy_cli_print("%" PRId64 " release%s expired, and %s was freed. The state holds %s.\n",
                 report->releases, wy_plural(report->releases), freed, size);
    g_autofree char *slack = wy_text_size(report->slack);
    if (report->slack >= WY_MIB)
        wy_cli_print("%s of that is unused in the database, which could not shrink, for lack of "
                     "room or because something was reading it. Run gc again later.\n",
                     slack);
    else if (report->over)
        wy_cli_print("That is over the limit, but the rest is tested wheels, results, and releases "
                     "and files that are unfinished or of the last two hours.\n");
}

WyExitStatus wy_cli_gc(WyCli *cli, GError **error)
{
    g_autofree char *keep = NULL;
    g_autofree char *max_size = NULL;
    const GOptionEntry options[] = {
        {"keep", 0, 0, G_OPTION_ARG_STRING, &keep,
         "Expire releases that ended longer ago than this (" DEFAULT_KEEP ")", "TIME"},
        {"max-size", 0, 0, G_OPTION_ARG_STRING, &max_size,
         "Expire more, oldest first, until the state fits in this", "SIZE"},
        {0},
    };
    WyGcLimits limits = {0};
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, 0, error) ||
        !wy_text_parse_duration(keep ? keep : DEFAULT_KEEP, &limits.keep, error) ||
        (max_size && !wy_text_parse_size(max_size, &limits.max_size, error)))
        return WY_EXIT_ERROR;

    if (!cli->server || !*cli->server)
        wy_state_release_reserve(cli->state);
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    g_autoptr(json_t) reply =
        client
            ? wy_client_post(client, wy_record_to_json(&wy_gc_limits_type, &limits), error, "/gc")
            : NULL;
    g_autoptr(WyGcReport) report =
        reply ? wy_record_from_json(&wy_gc_report_type, reply, error) : NULL;
    if (!report)
        return WY_EXIT_ERROR;
    if (cli->json)
        wy_cli_print_json(reply);
    else
        print_report(report);
    return report->over ? WY_EXIT_NO : WY_EXIT_YES;
}

static void note_signal(void *signalled)
{
    *(bool *)signalled = true;
}

static bool was_signalled(void *signalled)
{
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    return *(bool *)signalled;
}

static WyCopyReport *copy_until_signalled(WyCopyOptions options, GError **error)
{
    bool signalled = false;
    WySignals signals;
    options.interrupted = was_signalled;
    options.context = &signalled;
    wy_signals_watch(&signals, uv_default_loop(), note_signal, &signalled);
    WyCopyReport *report = wy_maintenance_copy(&options, error);
    wy_signals_close(&signals);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return report;
}

static void print_restored_state(const WyCopyReport *report)
{
    g_autofree char *when = wy_cli_time(report->submitted_at);
    g_autofree char *tokens = wy_strings_join(report->tokens, ", ");
    g_autofree char *targets = wy_strings_join(report->targets, ", ");
    if (report->release)
        wy_cli_print("Its latest release is %" PRId64 ", of %s.\n", report->release, when);
    wy_cli_print("What was done after the backup is lost: a wheel that was yanked since is "
                 "listed again, and a token that was revoked since works again.\n");
    if (*tokens)
        wy_cli_print("Its tokens are %s.\n", tokens);
    if (report->unfinished)
        wy_cli_print("Once it is served, its workers and pools go on with %" PRId64
                     " unfinished release%s.\n",
                     report->unfinished, wy_plural(report->unfinished));
    if (*targets)
        wy_cli_print("Its targets are %s.\n", targets);
    wy_cli_print("Publishing to targets is paused. If this farm is to replace the original, repeat "
                 "those yanks and revocations, and then run `wheelyard publish`.\n");
}

static WyExitStatus copy(WyCli *cli, bool is_backup, GError **error)
{
    gboolean salvage = false;
    const GOptionEntry options[] = {
        {"salvage", 0, 0, G_OPTION_ARG_NONE, &salvage,
         "If files are missing or damaged, list them and copy the rest"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *from = is_backup ? cli->state : wy_cli_argument(cli, 0);
    const char *to = is_backup ? wy_cli_argument(cli, 0) : cli->state;
    g_autoptr(WyCopyReport) report =
        copy_until_signalled((WyCopyOptions){.from = from, .to = to, .salvage = salvage}, error);
    if (!report)
        return WY_EXIT_ERROR;

    g_autoptr(json_t) reply =
        json_pack("{soso}", "from", wy_json_string(from), "to", wy_json_string(to));
    json_object_update_new(reply, wy_record_to_json(&wy_copy_report_type, report));
    if (cli->json) {
        wy_cli_print_json(reply);
    } else {
        WY_EACH (const char, fault, report->faults)
            wy_cli_print("%s\n", fault);
        wy_cli_print("%s now holds %s copy of %s.\n", to,
                     report->faults->len ? "an incomplete" : "a checked", from);
        if (!is_backup)
            print_restored_state(report);
    }
    return report->faults->len ? WY_EXIT_NO : WY_EXIT_YES;
}

WyExitStatus wy_cli_backup(WyCli *cli, GError **error)
{
    return copy(cli, true, error);
}

WyExitStatus wy_cli_restore(WyCli *cli, GError **error)
{
    return copy(cli, false, error);
}
