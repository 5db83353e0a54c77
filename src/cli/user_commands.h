#pragma once

#include "cli.h"

WyExitStatus wy_cli_which(WyCli *cli, GError **error);
WyExitStatus wy_cli_install(WyCli *cli, GError **error);
WyExitStatus wy_cli_check(WyCli *cli, GError **error);
WyExitStatus wy_cli_doctor(WyCli *cli, GError **error);
WyExitStatus wy_cli_inspect(WyCli *cli, GError **error);
WyExitStatus wy_cli_torch(WyCli *cli, GError **error);
