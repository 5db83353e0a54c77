/* `plan --preflight`. */
#pragma once

#include "wheelyard/cli/release/release.h"

/*
 * Runs the preflight of the argument's planned cells here, and leaves the state folder alone. It
 * prints what it finds or, with --json, appends an object for each cell to `found`.
 */
WyExitStatus wy_cli_preflight(WyCli *cli, const WyMatrix *matrix, const GPtrArray *plan,
                              const WyWorkerFlags *worker, json_t *found, GError **error);
