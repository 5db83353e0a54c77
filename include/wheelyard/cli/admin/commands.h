/* The commands that only the full program has. */
#pragma once

#include "wheelyard/cli/common/local.h"

extern const WyCliLocal wy_cli_local;
extern const WyCliCommand wy_local_commands[], wy_publishing_commands[], wy_farm_commands[],
    wy_child_commands[];

WyCliRun wy_cli_build, wy_cli_shell;
WyCliRun wy_cli_promote, wy_cli_publish, wy_cli_export, wy_cli_yank, wy_cli_import;
WyCliRun wy_cli_serve, wy_cli_token, wy_cli_key, wy_cli_workers, wy_cli_gc, wy_cli_backup,
    wy_cli_restore;
WyCliRun wy_cli_attempt, wy_cli_alert, wy_cli_deliver, wy_cli_detect, wy_cli_refs;
