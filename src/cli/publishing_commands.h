#pragma once

#include "cli.h"

WyExitStatus wy_cli_yank(WyCli *cli, GError **error);
WyExitStatus wy_cli_import(WyCli *cli, GError **error);
