#include "wheelyard/cli/common/local.h"

WyClient *wy_client_open(WyCli *cli, WyClientAccess access, GError **error)
{
    if (cli->server && *cli->server)
        return wy_client_over_http(cli->server, g_getenv("WHEELYARD_TOKEN"));
    if (cli->local)
        return cli->local->open(cli, access, error);
    return wy_fail_null(error, WY_ERROR_INPUT,
                        "name a coordinator with --server URL or WHEELYARD_SERVER; only the Linux "
                        "program keeps a catalog in a state folder");
}

WyClient *wy_cli_connect(WyCli *cli, WyClientAccess access, const GOptionEntry *options,
                         guint min_arguments, guint max_arguments, GError **error)
{
    bool parsed = wy_cli_parse(cli, WY_CLI_SERVER, options, min_arguments, max_arguments, error);
    return parsed ? wy_client_open(cli, access, error) : NULL;
}
