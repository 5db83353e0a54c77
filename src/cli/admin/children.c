/* The commands that wheelyard runs as its own children, and that the help does not list. */
#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/build/source/git.h"
#include "wheelyard/server/alerts/alerter.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/server/publish/publisher.h"
#include "wheelyard/worker/agent.h"

WyExitStatus wy_cli_attempt(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *folder = wy_cli_argument(cli, 0);
    g_autofree char *path = wy_path(folder, "order.json");
    g_autoptr(WyJobSpec) spec = wy_record_load(&wy_job_spec_type, path, error);
    if (!spec)
        return WY_EXIT_ERROR;
    int status =
        wy_stage_is_remote(spec->stage) ? wy_agent_attempt(folder) : wy_coordinator_attempt(folder);
    return status ? WY_EXIT_FAILED : WY_EXIT_YES;
}

WyExitStatus wy_cli_deliver(WyCli *cli, GError **error)
{
    bool synced = wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error) &&
                  wy_publisher_sync_main(wy_cli_argument(cli, 0), error);
    return synced ? WY_EXIT_YES : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_alert(WyCli *cli, GError **error)
{
    bool done = wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error) &&
                wy_alerter_child_main(wy_cli_argument(cli, 0), error);
    return done ? WY_EXIT_YES : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_detect(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error))
        return WY_EXIT_ERROR;
    return wy_agent_detect(wy_cli_argument(cli, 0)) ? WY_EXIT_FAILED : WY_EXIT_YES;
}

WyExitStatus wy_cli_refs(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 0, 0, error))
        return WY_EXIT_ERROR;
    const char *url = g_getenv(WY_GIT_URL_VARIABLE);
    if (!url)
        return wy_cli_fail(error, WY_ERROR_INPUT, WY_GIT_URL_VARIABLE " is not set");
    g_autofree char *refs = wy_git_list_refs_here(url, error);
    return refs && fputs(refs, stdout) >= 0 ? WY_EXIT_YES : WY_EXIT_ERROR;
}
