/* Makes sure of a stage's torch, so that a broken or a wrong one is not blamed on the wheel. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

typedef struct {
    char *torch, *cuda, *python, *interpreter, *glibc, *site;
    GPtrArray *gpu_archs; /* empty unless torch was imported */
    GPtrArray *packages;
    char *gpu, *capability; /* NULL with no GPU in sight */
} WyTorchCheck;
WY_DECLARE_RECORD(WyTorchCheck, wy_torch_check);

/* An import takes seconds. It is also made wherever there is a driver, to ask torch for the GPU. */
typedef enum { WY_TORCH_READ, WY_TORCH_IMPORT } WyTorchLook;

/* A failure is torch's, and so is a torch that is not the cell's. */
WyTorchCheck *wy_stage_check_torch(WyStageContext *context, WyTorchLook look, GError **error);

/* For a stage that has failed. This leaves the log and the result as they are. */
bool wy_stage_can_import_torch(const WyStageContext *context);
/* Imports torch by itself. If that fails, the result's fault becomes torch's. */
bool wy_stage_import_torch(WyStageContext *context, GError **error);
