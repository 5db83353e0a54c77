/* A toolkit put together from NVIDIA's packages on the Python index. */
#include "providers.h"

#include "wheelyard/build/toolchain/venv.h"
#include "wheelyard/util/os/system.h"

/* The packages hold no stub of the driver, which `-lcuda` needs. */
static bool add_driver_stub(const WyStageContext *context, const char *root, GError **error)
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
    return wy_driver_stub_write(context, calls, stub, error);
}

/* They have libcudart.so.13 but no libcudart.so, and lib where builds expect lib64. */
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

/* nvlink seeks libnvvm there, for link-time optimisation. */
static bool add_nvvm_folder(const char *root, GError **error)
{
    g_autofree char *nvvm = wy_path(root, "nvvm", "lib64");
    return wy_file_exists(nvvm) || wy_file_symlink("../lib", nvvm, error);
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

static bool fill_toolkit(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                         GError **error)
{
    g_autoptr(GPtrArray) arguments =
        wy_strings_of("pip", "install", "--python", context->python, "--target", folder);
    wy_strings_extend(arguments, requirements);
    if (!wy_stage_uv(context, arguments, WY_FAULT_PACKAGE, error))
        return false;
    g_autofree char *root = packaged_root(folder);
    return wy_stage_is_windows(context) ||
           (add_linker_names(root, error) && add_nvvm_folder(root, error) &&
            add_driver_stub(context, root, error));
}

char *wy_toolkit_from_index(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error)
{
    /* The metapackage pins every part, which matters: ptxas refuses the PTX of a newer nvvm. */
    g_autofree char *extras = wy_strings_join(parts, ",");
    g_autoptr(GPtrArray) requirements = wy_strings_new();
    wy_strings_addf(requirements, "cuda-toolkit[%s]==%s.*", extras, version);

    g_autofree char *label = g_strconcat("cuda", version, NULL);
    g_autofree char *folder = wy_stage_cached(
        context, &(WyCacheEntry){"toolkits", label, requirements, fill_toolkit}, error);
    return folder ? packaged_root(folder) : NULL;
}
