/* The commands for maintainers, which need nothing but the API. */
#pragma once

#include "wheelyard/cli/common/local.h"

extern const WyCliCommand wy_release_commands[];

WyCliRun wy_cli_init, wy_cli_plan, wy_cli_submit, wy_cli_sync_recipes, wy_cli_status, wy_cli_logs,
    wy_cli_cancel, wy_cli_retry, wy_cli_targets;
