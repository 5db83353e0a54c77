/* The parts of `wheelyard torch`. */
#pragma once

#include "wheelyard/cli/common/local.h"

typedef struct {
    char *cuda, *python, *os, *index, *name, *missing;
    gboolean symbols, with_atlas;
} WyTorchOptions;

WyExitStatus wy_cli_torch_add(WyCli *cli, const WyTorchOptions *options, GError **error);
WyExitStatus wy_cli_torch_list(WyCli *cli, const WyTorchOptions *options, GError **error);
WyExitStatus wy_cli_torch_diff(WyCli *cli, const WyTorchOptions *options, GError **error);

json_t *wy_cli_profile_json(const WyProfile *profile);
