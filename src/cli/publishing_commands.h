#pragma once

#include "cli.h"

WyExitStatus wy_cli_yank(WyCli *cli, GError **error);
WyExitStatus wy_cli_import(WyCli *cli, GError **error);
WyExitStatus wy_cli_targets(WyCli *cli, GError **error);
WyExitStatus wy_cli_publish(WyCli *cli, GError **error);
WyExitStatus wy_cli_promote(WyCli *cli, GError **error);
WyExitStatus wy_cli_export(WyCli *cli, GError **error);
WyExitStatus wy_cli_deliver(WyCli *cli, GError **error);
