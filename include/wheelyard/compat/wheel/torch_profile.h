/* Profiles a torch from its wheel and, one at a time, the wheels of the libraries that it needs. */
#pragma once

#include "wheelyard/compat/torch/profile.h"

typedef struct WyTorchWheels WyTorchWheels;

WyTorchWheels *wy_torch_wheels_new(void);
void wy_torch_wheels_free(WyTorchWheels *wheels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyTorchWheels, wy_torch_wheels_free)

/* The file is not needed once this returns. */
bool wy_torch_wheels_add(WyTorchWheels *wheels, const char *path, const char *filename,
                         const char *sha256, GError **error);

WyProfileBuilder *wy_torch_wheels_finish(WyTorchWheels *wheels, GError **error);
