/* Profiles a torch from its wheel and, one at a time, the wheels of the libraries that it needs. */
#pragma once

#include "wheelyard/compat/torch/profile.h"

typedef struct {
    char *version_py, *init_py;
    GPtrArray *binaries;
    GHashTable *hashes, *sources;
} WyTorchWheels;
WY_DECLARE_RECORD(WyTorchWheels, wy_torch_wheels);

/* The file is not needed once this returns. */
bool wy_torch_wheels_add(WyTorchWheels *wheels, const char *path, const char *filename,
                         const char *sha256, GError **error);

WyProfileBuilder *wy_torch_wheels_finish(WyTorchWheels *wheels, GError **error);
