/* Why a wheel fails on a stack. Verdicts, failed cells and `doctor` share these names. */
#pragma once

typedef enum {
    WY_CAUSE_UNKNOWN,
    WY_CAUSE_TORCH_VERSION,
    WY_CAUSE_TORCH_PRERELEASE,
    WY_CAUSE_STRING_ABI,
    WY_CAUSE_CPU_TORCH,
    WY_CAUSE_ROCM_TORCH,
    WY_CAUSE_CUDA_VERSION,
    WY_CAUSE_TORCH_NOT_IMPORTED,
    WY_CAUSE_LIBRARY_PATH,
    WY_CAUSE_NVIDIA_LIBRARIES,
    WY_CAUSE_GLIBC,
    WY_CAUSE_LIBSTDCXX,
    WY_CAUSE_DRIVER,
    WY_CAUSE_PTX,
    WY_CAUSE_GPU_ARCH,
    WY_CAUSE_NUMPY,
    WY_CAUSE_OPERATOR,
    WY_CAUSE_WHEEL_TAG,
    WY_CAUSE_WHEEL_METADATA,
    WY_CAUSE_BUILD_MEMORY,
    WY_CAUSE_BUILD_COMPILER,
    WY_CAUSE_BUILD_CUDA,
    WY_CAUSE_BUILD_GPU_ARCH,
    WY_CAUSE_NOT_THE_WHEEL,
    WY_CAUSE_COUNT,
} WyCause;

/* Such as "torch-version-mismatch"; ended by NULL. */
extern const char *const wy_cause_names[];

/* The cause of a library that a torch with this build (see WyStack.cuda) does not provide. */
WyCause wy_cause_of_absent_library(const char *library, const char *cuda);
