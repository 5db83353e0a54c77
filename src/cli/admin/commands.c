#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/cli/farm/project.h"

#include "local.h"
#include "wheelyard/cli/farm/demand.h"
#include "wheelyard/cli/release/commands.h"

const WyCliLocal wy_cli_local = {
    .open = wy_local_open,
    .check_state = wy_local_check_state,
    .would_break = wy_local_would_break,
    .work_here = wy_local_work_here,
};

const WyCliCommand wy_local_commands[] = {
    {"build", wy_cli_build, "MATRIX|SOURCE",
     "Build, test and publish a matrix, or a git URL, folder or sdist",
     "wheelyard build matrix.yaml --only py3.12"},
    {"shell", wy_cli_shell, "CELL",
     "Open a shell in the saved workspace of a cell that failed here",
     "wheelyard shell torch2.13.0-cu130-py3.12-linux"},
    {0},
};

const WyCliCommand wy_publishing_commands[] = {
    {"promote", wy_cli_promote, "[RELEASE]", "Publish the wheels of a held release",
     "wheelyard promote 3"},
    {"targets", wy_cli_targets, "", "Show whether each publish target is up to date",
     "wheelyard targets"},
    {"publish", wy_cli_publish, "[TARGET...]", "Bring the publish targets up to date now",
     "wheelyard publish bucket --verify"},
    {"export", wy_cli_export, "FOLDER", "Write the channels and a picker page as a static site",
     "wheelyard export site --url https://example.org/wheels"},
    {"yank", wy_cli_yank, "WHEEL", "Withdraw a wheel, so that installers and `which` skip it",
     "wheelyard yank fused_ops-1.2.0+cpu.torch2.13.0-cp312-cp312-win_amd64.whl --reason 'wrong "
     "sums'"},
    {"import", wy_cli_import, "FILE|FOLDER|URL...",
     "Add wheels that were built elsewhere to the catalog",
     "wheelyard import https://example.org/simple/ --project fused-ops --only '*cp312*'"},
    {0},
};

const WyCliCommand wy_farm_commands[] = {
    {"serve", wy_cli_serve, "", "Run a coordinator, and serve its wheels",
     "wheelyard serve --http 127.0.0.1:8470 --workers 0.0.0.0:8471"},
    {"project", wy_cli_project, "[NAME]", "Show or set the projects' shares and retention",
     "wheelyard project fused-ops --share 3 --keep 90d"},
    {"token", wy_cli_token, "create NAME | list | revoke NAME",
     "Manage the tokens of workers, maintainers and readers", "wheelyard token create big-box"},
    {"key", wy_cli_key, "show | rotate", "Show or replace the key that signs the farm's wheels",
     "wheelyard key show > signing-key.pub"},
    {"workers", wy_cli_workers, "[drain | resume | forget NAME...]",
     "List the workers and the queue, or take workers out of service",
     "wheelyard workers drain big-box --wait"},
    {"demand", wy_cli_demand, "", "Show the wheels that users asked for and did not find",
     "wheelyard demand --top 5"},
    {"gc", wy_cli_gc, "", "Remove old releases' logs, sources and raw wheels",
     "wheelyard gc --keep 30d --max-size 500G"},
    {"backup", wy_cli_backup, "FOLDER", "Copy the state folder, even while it is in use",
     "wheelyard backup /backups/wheelyard-monday"},
    {"restore", wy_cli_restore, "FOLDER", "Check a backup, and create the state folder from it",
     "wheelyard restore /backups/wheelyard-monday --state /var/lib/wheelyard"},
    {0},
};

/* "deliver" syncs a publish target, and "survey" detects what a container can build. */
const WyCliCommand wy_child_commands[] = {
    {"attempt", wy_cli_attempt, "FOLDER", NULL, "it is started by `build` and `serve`"},
    {"alert", wy_cli_alert, "FOLDER", NULL, "it is started by `serve`"},
    {"deliver", wy_cli_deliver, "FOLDER", NULL, "it is started by `build`, `serve` and `publish`"},
    {"survey", wy_cli_detect, "FOLDER", NULL, "it is started by `build --image`"},
    {"refs", wy_cli_refs, "", NULL, "it is started by `sync`, to list a repository's tags"},
    {0},
};
