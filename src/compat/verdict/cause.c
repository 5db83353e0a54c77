#include "wheelyard/compat/verdict/cause.h"

#include "wheelyard/compat/stack/build_config.h"
#include "wheelyard/compat/stack/libraries.h"

const char *const wy_cause_names[] = {
    [WY_CAUSE_UNKNOWN] = "unknown",
    [WY_CAUSE_TORCH_VERSION] = "torch-version-mismatch",
    [WY_CAUSE_TORCH_PRERELEASE] = "torch-prerelease-build",
    [WY_CAUSE_STRING_ABI] = "cxx11-abi-mismatch",
    [WY_CAUSE_CPU_TORCH] = "cpu-torch-cuda-wheel",
    [WY_CAUSE_ROCM_TORCH] = "rocm-torch-cuda-wheel",
    [WY_CAUSE_CUDA_VERSION] = "cuda-version-mismatch",
    [WY_CAUSE_TORCH_NOT_IMPORTED] = "torch-not-imported",
    [WY_CAUSE_LIBRARY_PATH] = "library-not-on-path",
    [WY_CAUSE_NVIDIA_LIBRARIES] = "nvidia-lib-mismatch",
    [WY_CAUSE_GLIBC] = "glibc-too-old",
    [WY_CAUSE_LIBSTDCXX] = "libstdcxx-too-old",
    [WY_CAUSE_DRIVER] = "driver-too-old",
    [WY_CAUSE_PTX] = "ptx-too-new",
    [WY_CAUSE_GPU_ARCH] = "gpu-arch-not-built",
    [WY_CAUSE_NUMPY] = "numpy-abi-mismatch",
    [WY_CAUSE_OPERATOR] = "operator-not-registered",
    [WY_CAUSE_WHEEL_TAG] = "wheel-tag-unsupported",
    [WY_CAUSE_WHEEL_METADATA] = "wheel-metadata-mismatch",
    [WY_CAUSE_BUILD_MEMORY] = "build-out-of-memory",
    [WY_CAUSE_BUILD_COMPILER] = "build-host-compiler",
    [WY_CAUSE_BUILD_CUDA] = "build-cuda-mismatch",
    [WY_CAUSE_BUILD_GPU_ARCH] = "build-gpu-arch",
    [WY_CAUSE_NOT_THE_WHEEL] = "not-a-wheel-mismatch",
    [WY_CAUSE_COUNT] = NULL,
};

WyCause wy_cause_of_absent_library(const char *library, const char *cuda)
{
    WyLibraryKind kind = wy_library_kind(library);
    if (kind != WY_LIBRARY_TORCH_CUDA && kind != WY_LIBRARY_NVIDIA)
        return kind == WY_LIBRARY_TORCH ? WY_CAUSE_TORCH_VERSION : WY_CAUSE_LIBRARY_PATH;
    if (wy_equal(cuda, "cpu"))
        return WY_CAUSE_CPU_TORCH;
    if (wy_cuda_is_rocm(cuda))
        return WY_CAUSE_ROCM_TORCH;
    return kind == WY_LIBRARY_NVIDIA ? WY_CAUSE_CUDA_VERSION : WY_CAUSE_TORCH_VERSION;
}
