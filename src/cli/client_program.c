/* What the client alone has in place of the store, the coordinator and their commands. */
#include "wheelyard/cli/common/client_private.h"
#include "wheelyard/cli/common/commands.h"
#include "wheelyard/cli/release/release.h"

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

bool wy_cli_check_state(const WyCli *cli, GError **error)
{
    return true;
}

GPtrArray *wy_cli_would_break(WyCli *cli, const WyProfile *from, const WyProfile *to,
                              GError **error)
{
    return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                        "this program has no catalog; to see which wheels would break, run this "
                        "command on the coordinator's machine");
}

WyExitStatus wy_cli_work_here(WyCli *cli, const WyWorkerFlags *flags, const WyLocalRun *run,
                              GError **error)
{
    wy_error_set(error, WY_ERROR_INPUT, "this program builds nothing itself; give --server");
    return WY_EXIT_ERROR;
}
