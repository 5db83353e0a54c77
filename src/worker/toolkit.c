/* CUDA toolkits: installed ones, and ones put together from NVIDIA's packages. */
#include "stages.h"

#include "wheelyard/base/limits.h"
#include "wheelyard/base/version.h"
#include "wheelyard/os/system.h"
#include "wheelyard/os/tree.h"

/* The compiler, and the libraries whose headers torch's own include. */
#define USUAL_COMPONENTS "nvcc,nvvm,crt,cccl,cudart,cublas,cusolver,cusparse,curand"

char *wy_toolkit_ask(const char *folder, const char *option)
{
    g_autofree char *nvcc = wy_path(folder, "bin", "nvcc");
    g_autoptr(GPtrArray) argv = wy_strings_of(nvcc, option);
    return wy_command_output(&(WyCommand){argv, .timeout_s = 60}, NULL);
}

char *wy_toolkit_version(const char *folder)
{
    g_autofree char *banner = wy_toolkit_ask(folder, "--version");
    return banner ? wy_capture("release (\\d+\\.\\d+)", banner) : NULL;
}

bool wy_driver_stub_write(const GPtrArray *calls, const char *path, GError **error)
{
    enum { CUDA_ERROR_STUB_LIBRARY = 34 };
    g_autoptr(GString) source = g_string_new(NULL);
    WY_EACH (const char, call, calls)
        if (wy_matches("^\\w+$", call))
            g_string_append_printf(source, "int %s(void) { return %d; }\n", call,
                                   CUDA_ERROR_STUB_LIBRARY);

    g_autofree char *source_path = g_strconcat(path, ".c", NULL);
    g_autoptr(GPtrArray) argv = wy_strings_of("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1",
                                              "-o", path, source_path);
    g_autofree char *output = wy_file_write(source_path, source->str, -1, error)
                                  ? wy_command_output(&(WyCommand){argv}, error)
                                  : NULL;
    return output;
}

/* The packages hold no stub of the driver, which `-lcuda` needs. */
static bool add_driver_stub(const char *root, GError **error)
{
    g_autofree char *header_path = wy_path(root, "include", "cuda.h");
    g_autofree char *stubs = wy_path(root, "lib", "stubs");
    g_autofree char *stub = wy_path(stubs, "libcuda.so");
    g_autoptr(GString) header = wy_file_read(header_path, WY_MAX_METADATA_BYTES, error);
    if (!header || !wy_folder_make(stubs, error))
        return false;

    g_autoptr(GPtrArray) names = wy_capture_all("\\b(cu[A-Z]\\w+)", header->str);
    g_autoptr(GPtrArray) calls = wy_strings_new();
    wy_strings_sort(names);
    WY_EACH (const char, name, names) {
        wy_strings_add(calls, name);
        wy_strings_addf(calls, "%s_ptds", name);
        wy_strings_addf(calls, "%s_ptsz", name);
    }
    wy_strings_sort(calls);
    return wy_driver_stub_write(calls, stub, error);
}

/* They have libcudart.so.13 but no libcudart.so for the linker, and lib where builds expect lib64.
 */
static bool add_linker_names(const char *root, GError **error)
{
    g_autofree char *lib = wy_path(root, "lib");
    g_autofree char *lib64 = wy_path(root, "lib64");
    g_autoptr(GPtrArray) names = wy_folder_list(lib);
    WY_EACH (const char, name, names) {
        g_autofree char *plain = wy_capture("^(.+\\.so)\\.\\d+$", name);
        g_autofree char *link = plain ? wy_path(lib, plain) : NULL;
        if (link && !wy_file_exists(link) && !wy_file_symlink(name, link, error))
            return false;
    }
    return wy_file_exists(lib64) || wy_file_symlink("lib", lib64, error);
}

static char *packaged_root(const char *folder)
{
    g_autofree char *nvidia = wy_path(folder, "nvidia");
    g_autoptr(GPtrArray) names = wy_folder_list(nvidia);
    WY_EACH (const char, name, names)
        if (wy_matches("^cu\\d+$", name))
            return wy_path(nvidia, name);
    return g_steal_pointer(&nvidia);
}

static bool fill_toolkit(WyWork *work, const char *folder, const GPtrArray *requirements,
                         GError **error)
{
    g_autoptr(GPtrArray) arguments =
        wy_strings_of("pip", "install", "--python", work->python, "--target", folder);
    wy_strings_extend(arguments, requirements);
    if (!wy_work_uv(work, arguments, WY_FAULT_PACKAGE, error))
        return false;
    g_autofree char *root = packaged_root(folder);
    return add_linker_names(root, error) && add_driver_stub(root, error);
}

static char *fetch(WyWork *work, const char *version, GError **error)
{
    /* The metapackage pins every part, which matters: a newer nvvm writes PTX that ptxas refuses.
     */
    g_autoptr(GPtrArray) components = wy_strings_split(USUAL_COMPONENTS, ",");
    wy_strings_extend(components, work->order->recipe.build.cuda_components);
    wy_strings_sort(components);
    g_autofree char *extras = wy_strings_join(components, ",");
    g_autoptr(GPtrArray) requirements = wy_strings_new();
    wy_strings_addf(requirements, "cuda-toolkit[%s]==%s.*", extras, version);

    bool reused;
    g_autofree char *label = g_strconcat("cuda", version, NULL);
    g_autofree char *folder =
        wy_work_cached(work, "toolkits", label, requirements, fill_toolkit, &reused, error);
    return folder ? packaged_root(folder) : NULL;
}

static const char *installed(const WyWorkerConfig *config, const char *wanted, int parts)
{
    WY_EACH (const char, folder, config->toolkits) {
        g_autofree char *version = wy_toolkit_version(folder);
        if (wy_version_same_prefix(version, wanted, parts))
            return folder;
    }
    return NULL;
}

char *wy_toolkit_provide(WyWork *work, GError **error)
{
    const char *cuda = work->order->target.cuda, *exact = work->order->recipe.build.toolkit;
    const char *wanted = exact ? exact : cuda;
    if (!wy_version_same_prefix(wanted, cuda, 1))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "build.toolkit is %s, but this torch is built for CUDA %s; the major "
                            "versions must agree",
                            wanted, cuda);

    const char *folder = installed(work->config, wanted, 2);
    if (!folder && !work->config->python && wy_toolkit_is_on_index(wanted))
        return fetch(work, wanted, error);
    folder = folder || exact ? folder : installed(work->config, wanted, 1);
    if (!folder)
        wy_error_set(error, WY_ERROR_FAILED, "this worker has no nvcc %s", wanted);
    return g_strdup(folder);
}
