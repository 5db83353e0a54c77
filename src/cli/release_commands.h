#pragma once

#include "cli.h"

WyExitStatus wy_cli_init(WyCli *cli, GError **error);
WyExitStatus wy_cli_plan(WyCli *cli, GError **error);
WyExitStatus wy_cli_submit(WyCli *cli, GError **error);
WyExitStatus wy_cli_status(WyCli *cli, GError **error);
WyExitStatus wy_cli_logs(WyCli *cli, GError **error);
WyExitStatus wy_cli_cancel(WyCli *cli, GError **error);
WyExitStatus wy_cli_retry(WyCli *cli, GError **error);
WyExitStatus wy_cli_shell(WyCli *cli, GError **error);
