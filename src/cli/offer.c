/* `promote` and `yank`: which of the tested wheels users are offered. */
#include "commands.h"
#include "release.h"
#include "targets.h"

#include <inttypes.h>

WyExitStatus wy_cli_promote(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_SERVER, NULL, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *release = wy_cli_release(wy_cli_argument(cli, 0), error);
    g_autoptr(WyClient) client = release ? wy_client_open(cli, WY_STORE_WRITE, error) : NULL;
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

WyExitStatus wy_cli_yank(WyCli *cli, GError **error)
{
    g_autofree char *reason = NULL;
    gboolean undo = false;
    const GOptionEntry options[] = {
        {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "What installers tell their users", "TEXT"},
        {"undo", 0, 0, G_OPTION_ARG_NONE, &undo, "Offer it again"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
                                     ? wy_client_open(cli, WY_STORE_WRITE, error)
                                     : NULL;
    if (!client)
        return WY_EXIT_ERROR;
    g_autofree char *wheel = g_path_get_basename(wy_cli_argument(cli, 0));
    g_autoptr(json_t) reply =
        wy_client_post(client,
                       json_pack("{so so sb}", "wheel", wy_json_string(wheel), "reason",
                                 wy_json_string(reason), "undo", undo),
                       error, "/yank");
    if (reply && cli->json)
        wy_cli_print_json(reply);
    else if (reply)
        wy_cli_print("%s %s\n", undo ? "Restored" : "Yanked", wheel);
    if (reply && !wy_client_is_served(client))
        wy_cli_targets_check(client);
    return reply ? WY_EXIT_YES : WY_EXIT_ERROR;
}
