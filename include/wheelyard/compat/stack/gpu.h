/* GPUs, and which code runs on which. */
#pragma once

#include "wheelyard/compat/binary/binary.h"

/* An architecture to build: "8.0", "9.0a" or "12.0+PTX". Takes sm_90, 90 and compute_90 too. */
char *wy_parse_gpu_arch(const char *text, GError **error);

/* The compute capability of a GPU given by name or by number, such as "9.0"; NULL if unclear. */
char *wy_gpu_capability(const char *text);

/* Whether the name is of a GPU that NVIDIA's forward compatibility package may serve. */
bool wy_gpu_takes_cuda_compat(const char *name);

/* The GPUs of one compute capability. */
typedef struct {
    char *capability;
    GPtrArray *names;
} WyGpuGeneration;
WY_DECLARE_RECORD(WyGpuGeneration, wy_gpu_generation);

/* All of data/gpus.yaml, from the newest. */
const GPtrArray *wy_gpu_generations(void);

typedef enum {
    WY_GPU_FIT_NONE,
    WY_GPU_FIT_PTX, /* only if the driver can compile that PTX */
    WY_GPU_FIT_CUBIN,
} WyGpuFit;

WyGpuFit wy_gpu_fit(const WyGpuCode *code, const char *capability);

/* Whether the code holds what building for this architecture would have put there. */
bool wy_gpu_code_has_arch(const WyGpuCode *code, const char *arch);
