/* A stand-in for NVIDIA's driver: for the linker, and for loading a binary where there is no GPU.
 */
#include "wheelyard/build/toolchain/toolkit.h"

#include "wheelyard/compat/binary/stub.h"

enum { CUDA_ERROR_STUB_LIBRARY = 34 };

const char *wy_driver_name(const WyStageContext *context)
{
    return wy_stage_is_windows(context) ? "nvcuda.dll" : "libcuda.so.1";
}

static bool compile(const char *soname, const GPtrArray *calls, const char *path, GError **error)
{
    g_autoptr(GString) source = g_string_new(NULL);
    WY_EACH (const char, call, calls)
        if (wy_matches("^\\w+$", call))
            g_string_append_printf(source, "int %s(void) { return %d; }\n", call,
                                   CUDA_ERROR_STUB_LIBRARY);
    g_autofree char *source_path = g_strconcat(path, ".c", NULL);
    if (!wy_file_write(source_path, source->str, -1, error))
        return false;

    g_autoptr(GPtrArray) argv = wy_strings_of("cc", "-shared", "-fPIC", "-o", path, source_path);
    wy_strings_addf(argv, "-Wl,-soname,%s", soname);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_LOADER);
    g_autofree char *output = wy_command_output(&(WyCommand){argv, env}, error);
    return output;
}

bool wy_driver_stub_write(const WyStageContext *context, const GPtrArray *calls, const char *path,
                          GError **error)
{
    if (!wy_stage_is_windows(context))
        return compile(wy_driver_name(context), calls, path, error);
    g_autoptr(GString) dll = wy_stub_dll(wy_driver_name(context), calls, CUDA_ERROR_STUB_LIBRARY);
    return wy_file_write(path, dll->str, (gssize)dll->len, error);
}
