#include "client.h"
#include "commands.h"

#include "wheelyard/store/upkeep.h"

#include <inttypes.h>

#define USUAL_KEEP "30d"

static void print_report(const WyGcReport *report)
{
    g_autofree char *freed = wy_text_size(report->freed);
    g_autofree char *size = wy_text_size(report->size);
    wy_cli_print("%" PRId64 " release%s expired, and %s was freed. The state holds %s.\n",
                 report->releases, wy_plural(report->releases), freed, size);
    if (report->over)
        wy_cli_print("That is over the limit, but all of it is tested wheels, unfinished releases, "
                     "or files of the last two hours.\n");
}

WyExitStatus wy_cli_gc(WyCli *cli, GError **error)
{
    g_autofree char *keep = NULL;
    g_autofree char *max_size = NULL;
    const GOptionEntry options[] = {
        {"keep", 0, 0, G_OPTION_ARG_STRING, &keep,
         "Expire releases older than this (" USUAL_KEEP ")", "TIME"},
        {"max-size", 0, 0, G_OPTION_ARG_STRING, &max_size,
         "Expire more, oldest first, until the state fits in this", "SIZE"},
        {0},
    };
    WyGcLimits limits = {0};
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, 0, error) ||
        !wy_text_parse_duration(keep ? keep : USUAL_KEEP, &limits.keep, error) ||
        (max_size && !wy_text_parse_size(max_size, &limits.max_size, error)))
        return WY_EXIT_ERROR;

    g_autoptr(WyClient) client = wy_client_open(cli, WY_STORE_WRITE, error);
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

static WyExitStatus copy(WyCli *cli, bool outwards, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *from = outwards ? cli->state : wy_cli_argument(cli, 0);
    const char *to = outwards ? wy_cli_argument(cli, 0) : cli->state;
    if (!wy_store_copy(from, to, error))
        return WY_EXIT_ERROR;
    g_autoptr(json_t) reply =
        json_pack("{soso}", "from", wy_json_string(from), "to", wy_json_string(to));
    if (cli->json)
        wy_cli_print_json(reply);
    else
        wy_cli_print("%s now holds a checked copy of %s.\n", to, from);
    return WY_EXIT_YES;
}

WyExitStatus wy_cli_backup(WyCli *cli, GError **error)
{
    return copy(cli, true, error);
}

WyExitStatus wy_cli_restore(WyCli *cli, GError **error)
{
    return copy(cli, false, error);
}
