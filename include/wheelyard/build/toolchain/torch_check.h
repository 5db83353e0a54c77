/* Imports torch by itself first, so that a broken torch is not blamed on the wheel. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/* What `import torch` found. A failure is torch's, and so is a torch that is not the cell's. */
typedef struct {
    char *torch, *cuda, *python, *interpreter, *glibc, *site;
    GPtrArray *gpu_archs, *packages;
    char *gpu, *capability; /* NULL with no GPU in sight */
} WyTorchCheck;
WY_DECLARE_RECORD(WyTorchCheck, wy_torch_check);

WyTorchCheck *wy_stage_check_torch(WyStageContext *context, GError **error);
