/* What the client alone has in place of src/cli/groups.c and src/cli/client_state.c. */
#include "../cli/client_private.h"

const WyCliGroup wy_cli_groups[] = {
    {"Finding a wheel", wy_user_commands},
    {"Making a release", wy_release_commands},
    {0},
};

WyClient *wy_client_open_state(WyCli *cli, WyStoreAccess access, GError **error)
{
    return wy_fail_null(error, WY_ERROR_INPUT,
                        "name a coordinator with --server URL or WHEELYARD_SERVER; only the Linux "
                        "program keeps a catalog in a state folder");
}
