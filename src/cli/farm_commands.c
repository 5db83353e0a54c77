#include "farm_commands.h"

#include "wheelyard/worker/agent.h"

static WyExitStatus survey(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error))
        return WY_EXIT_ERROR;
    return wy_agent_survey(wy_cli_argument(cli, 0)) ? WY_EXIT_FAILED : WY_EXIT_YES;
}

const WyCliCommand wy_farm_commands[] = {
    {"serve", wy_cli_serve, "", "Run a coordinator, with its channels",
     "wheelyard serve --http 127.0.0.1:8470 --workers 0.0.0.0:8471"},
    {"token", wy_cli_token, "create NAME | list | revoke NAME",
     "Let a worker join, or a person change or read the farm", "wheelyard token create big-box"},
    {"workers", wy_cli_workers, "[drain | resume | forget NAME...]",
     "List the workers and the queue, or take workers out of service",
     "wheelyard workers drain big-box --wait"},
    {"gc", wy_cli_gc, "", "Remove old releases' logs, sources and raw wheels",
     "wheelyard gc --keep 30d --max-size 500G"},
    {"backup", wy_cli_backup, "FOLDER", "Copy the state folder, even while it is in use",
     "wheelyard backup /backups/wheelyard-monday"},
    {"restore", wy_cli_restore, "FOLDER", "Check a backup, and make the state folder from it",
     "wheelyard restore /backups/wheelyard-monday --state /var/lib/wheelyard"},
    {"survey", survey, "FOLDER", NULL, "it is started by `build --image`"},
    {0},
};
