/* The commands for people who need a wheel. */
#pragma once

#include "wheelyard/cli/common/local.h"

extern const WyCliCommand wy_user_commands[];

WyCliRun wy_cli_which, wy_cli_install, wy_cli_check, wy_cli_doctor, wy_cli_inspect, wy_cli_torch,
    wy_cli_update, wy_cli_verify, wy_cli_trust;
