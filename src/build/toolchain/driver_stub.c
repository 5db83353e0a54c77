/*
 * A stand-in for NVIDIA's driver: for the linker, and for loading a binary where there is no GPU.
 */
#include "wheelyard/build/toolchain/toolkit.h"

#include "wheelyard/compat/binary/stub.h"

enum { CUDA_ERROR_STUB_LIBRARY = 34 };

const char *wy_driver_name(const WyStageContext *context)
{
    return wy_stage_is_windows(context) ? "nvcuda.dll" : "libcuda.so.1";
}

bool wy_driver_stub_write(const WyStageContext *context, const GPtrArray *calls, const char *path,
                          GError **error)
{
    const char *name = wy_driver_name(context);
    bool arm = wy_equal(context->spec->target.os, "linux-aarch64");
    g_autoptr(GString) library = wy_stage_is_windows(context)
                                     ? wy_stub_dll(name, calls, CUDA_ERROR_STUB_LIBRARY)
                                     : wy_stub_elf(name, calls, CUDA_ERROR_STUB_LIBRARY, arm);
    return wy_file_write(path, library->str, (gssize)library->len, error);
}
