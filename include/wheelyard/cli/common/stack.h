#pragma once

#include "wheelyard/cli/common/cli.h"

/* As wy_cli_stack(), for a command that has made the probe itself, or has made none (NULL). */
WyStack *wy_cli_stack_over(WyCli *cli, const WyProbe *probe, GError **error);
