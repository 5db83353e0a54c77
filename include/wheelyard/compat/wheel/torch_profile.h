/* Profiles a torch from its wheel and, one at a time, the wheels of the libraries that it needs. */
#pragma once

#include "wheelyard/compat/torch/profile.h"
#include "wheelyard/compat/wheel/archive.h"

typedef struct {
    char *version_py, *init_py;
    GPtrArray *binaries;
    GHashTable *hashes, *sources;
} WyTorchWheels;
WY_DECLARE_RECORD(WyTorchWheels, wy_torch_wheels);

/*
 * Reads only the members that a profile needs. If `known` was made from this very wheel too, its
 * libraries are copied from there instead. The archive is not needed once this returns.
 */
bool wy_torch_wheels_add(WyTorchWheels *wheels, WyArchive *archive, const char *filename,
                         const char *sha256, const WyProfileBuilder *known, GError **error);

WyProfileBuilder *wy_torch_wheels_finish(WyTorchWheels *wheels, GError **error);
