/* Every command, and the tables that list them. */
#pragma once

#include "wheelyard/cli/common/cli.h"

WyCliRun wy_cli_which, wy_cli_install, wy_cli_check, wy_cli_doctor, wy_cli_inspect, wy_cli_torch;
WyCliRun wy_cli_init, wy_cli_plan, wy_cli_submit, wy_cli_status, wy_cli_logs, wy_cli_cancel,
    wy_cli_retry;
WyCliRun wy_cli_build, wy_cli_shell;
WyCliRun wy_cli_promote, wy_cli_targets, wy_cli_publish, wy_cli_export, wy_cli_yank, wy_cli_import;
WyCliRun wy_cli_serve, wy_cli_token, wy_cli_workers, wy_cli_gc, wy_cli_backup, wy_cli_restore;
WyCliRun wy_cli_attempt, wy_cli_deliver, wy_cli_survey;

/* Each table ends with an empty row. */
extern const WyCliCommand wy_user_commands[], wy_release_commands[];

typedef struct {
    const char *heading; /* NULL ends those that the help lists */
    const WyCliCommand *commands;
} WyCliGroup;

/* The tables that this program has. */
extern const WyCliGroup wy_cli_groups[];
