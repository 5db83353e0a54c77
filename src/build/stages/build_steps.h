/* The steps of the build stage. Each fails as a WyStageRunner does. */
#pragma once

#include "wheelyard/build/toolchain/torch_check.h"

/* A Python with the cell's torch, and with what the matrix and pyproject.toml require. */
char *wy_build_python_provide(WyStageContext *context, GError **error);

/* Puts the toolkit, the host compiler and build.env in the stage's variables, and records them. */
bool wy_build_compilers_set_up(WyStageContext *context, const WyTorchCheck *torch_check,
                               GError **error);
