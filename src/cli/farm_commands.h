#pragma once

#include "cli.h"

WyExitStatus wy_cli_serve(WyCli *cli, GError **error);
