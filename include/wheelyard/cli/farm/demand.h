/* `demand`: the stacks for which users found no wheel, and what would build each. */
#pragma once

#include "wheelyard/cli/common/cli.h"

WyCliRun wy_cli_demand;
