/* `key` shows and rotates the key with which a farm signs its wheels. */
#include "wheelyard/cli/admin/commands.h"

WyExitStatus wy_cli_key(WyCli *cli, GError **error)
{
    gboolean revoke = false;
    const GOptionEntry options[] = {
        {"revoke", 0, 0, G_OPTION_ARG_NONE, &revoke,
         "With rotate: clients that see the new key refuse all earlier ones"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *action = wy_cli_argument(cli, 0);
    bool rotates = g_str_equal(action, "rotate");
    if (!rotates && (revoke || !g_str_equal(action, "show")))
        return wy_cli_fail(error, WY_ERROR_INPUT, "usage: wheelyard key show | rotate [--revoke]");

    /* Even `show` opens it to write, since that is when a new state folder gets its key. */
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    if (!client)
        return WY_EXIT_ERROR;
    g_autoptr(json_t) reply =
        rotates ? wy_client_post(client, json_pack("{sb}", "revoke", revoke), error, "/key/rotate")
                : wy_client_get(client, error, "/key");
    if (!reply)
        return WY_EXIT_ERROR;

    const char *pem = wy_json_get_string(reply, "pem");
    if (cli->json)
        wy_cli_print_json(reply);
    else
        wy_cli_print("%s", pem ? pem : "");
    if (rotates)
        fputs("Every wheel is now signed by the first key above. Make a new backup, and bring the "
              "targets and any exported site up to date.\n",
              stderr);
    return WY_EXIT_YES;
}
