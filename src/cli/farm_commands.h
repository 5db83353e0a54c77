#pragma once

#include "cli.h"

WyExitStatus wy_cli_serve(WyCli *cli, GError **error);
WyExitStatus wy_cli_token(WyCli *cli, GError **error);
WyExitStatus wy_cli_workers(WyCli *cli, GError **error);
WyExitStatus wy_cli_gc(WyCli *cli, GError **error);
WyExitStatus wy_cli_backup(WyCli *cli, GError **error);
WyExitStatus wy_cli_restore(WyCli *cli, GError **error);
