#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/release.h"
#include "wheelyard/cli/release/targets.h"

#include <inttypes.h>

static WyExitStatus list_releases(WyCli *cli, WyClient *client, GError **error)
{
    g_autoptr(json_t) reply = wy_client_get(client, error, "/releases");
    if (!reply)
        return WY_EXIT_ERROR;
    if (cli->json) {
        wy_cli_print_json(reply);
        return WY_EXIT_YES;
    }
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "RELEASE", "PROJECT", "SUBMITTED", "REVISION");
    const json_t *releases = json_object_get(reply, "releases");
    for (size_t i = 0; i < json_array_size(releases); i++) {
        const json_t *release = json_array_get(releases, i);
        g_autofree char *when = wy_cli_time(wy_json_get_int(release, "created_at"));
        g_autofree char *id = g_strdup_printf("%" PRId64, wy_json_get_int(release, "release"));
        wy_cli_table_add(table, id, wy_json_get_string(release, "project"), when,
                         wy_json_get_string(release, "revision"));
    }
    wy_cli_print_table(table);
    return WY_EXIT_YES;
}

WyExitStatus wy_cli_status(WyCli *cli, GError **error)
{
    gboolean wait = false, list = false;
    const GOptionEntry options[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the release to its end"},
        {"list", 0, 0, G_OPTION_ARG_NONE, &list, "List the latest releases instead"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_READ, options, 0, 1, error);
    if (client && list)
        return list_releases(cli, client, error);
    g_autoptr(WyStatus) first =
        client ? wy_status_fetch(client, wy_cli_argument(cli, 0), error) : NULL;
    g_autoptr(WyStatus) status =
        first && wait ? wy_status_follow(client, first->release, error) : g_steal_pointer(&first);
    if (!status)
        return WY_EXIT_ERROR;
    wy_status_print(cli, status);
    if (!wait && !cli->json)
        wy_cli_targets_check(client);
    bool synced = !wait || wy_cli_targets_confirm(client, WY_AFTER_RELEASE);
    return synced ? wy_status_exit(status) : WY_EXIT_NO;
}
