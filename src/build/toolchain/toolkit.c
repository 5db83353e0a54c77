/* The choice of a CUDA toolkit: an installed one, or one fetched into the cache. */
#include "wheelyard/build/toolchain/toolkit.h"

#include "providers.h"
#include "wheelyard/build/toolchain/redist.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/util/formats/version.h"

char *wy_toolkit_ask(const char *folder, const char *option)
{
    g_autofree char *nvcc = wy_path(folder, "bin", "nvcc");
    g_autoptr(GPtrArray) argv = wy_strings_of(nvcc, option);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_LOADER);
    return wy_command_output(&(WyCommand){argv, env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
}

char *wy_toolkit_version(const char *folder)
{
    g_autofree char *banner = wy_toolkit_ask(folder, "--version");
    return banner ? wy_capture("release (\\d+\\.\\d+)", banner) : NULL;
}

GString *wy_toolkit_host_config(const char *folder, GError **error)
{
    g_autofree char *path = wy_path(folder, "include", "crt", "host_config.h");
    return wy_file_read(path, WY_MAX_METADATA_BYTES, error);
}

static bool fill_from_redist(WyStageContext *context, const char *folder,
                             const GPtrArray *requirements, GError **error)
{
    g_autoptr(GPtrArray) parts = wy_strings_new();
    wy_strings_extend(parts, requirements);
    g_autofree char *version = g_ptr_array_steal_index(parts, 0);
    const char *site = context->config->cuda_redist;
    return wy_redist_fetch(site ? site : wy_cuda_redist_site(), version, context->spec->target.os,
                           parts, folder, error);
}

static char *from_redist(WyStageContext *context, const char *version, const GPtrArray *parts,
                         GError **error)
{
    g_autoptr(GPtrArray) requirements = wy_strings_of(wy_cuda_redist_release(version));
    wy_strings_extend(requirements, parts);
    g_autofree char *label = g_strconcat("cuda", version, NULL);
    return wy_stage_cached(
        context, &(WyCacheEntry){"toolkits", label, requirements, fill_from_redist}, error);
}

static const struct {
    char *(*fetch)(WyStageContext *context, const char *version, const GPtrArray *parts,
                   GError **error);
    size_t name; /* where a WyCudaComponent has this source's name for it */
} sources[] = {
    [WY_TOOLKIT_INDEX] = {wy_toolkit_from_index, offsetof(WyCudaComponent, index)},
    [WY_TOOLKIT_CONDA] = {wy_toolkit_from_conda, offsetof(WyCudaComponent, conda)},
    [WY_TOOLKIT_REDIST] = {from_redist, offsetof(WyCudaComponent, redist)},
};

static char *fetch(WyStageContext *context, WyToolkitSource source, const char *version,
                   GError **error)
{
    /* A part that the table lacks is asked for by the name that the matrix gives. */
    g_autoptr(GPtrArray) parts = wy_strings_new();
    wy_strings_extend(parts, context->spec->recipe.build.cuda_components);
    g_autoptr(GPtrArray) named = wy_strings_new();
    WY_EACH (const WyCudaComponent, component, wy_cuda_components()) {
        guint place;
        bool asked = component->index &&
                     g_ptr_array_find_with_equal_func(parts, component->index, g_str_equal, &place);
        const char *name = G_STRUCT_MEMBER(const char *, component, sources[source].name);
        if (asked)
            g_ptr_array_remove_index(parts, place);
        if (name && (asked || component->usual))
            wy_strings_add(named, name);
    }
    wy_strings_extend(parts, named);
    wy_strings_sort(parts);
    return sources[source].fetch(context, version, parts, error);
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

char *wy_toolkit_provide(WyStageContext *context, GError **error)
{
    const WyBuildConfig *config = &context->spec->target;
    const char *exact = context->spec->recipe.build.toolkit, *wanted = exact ? exact : config->cuda;
    if (!wy_version_same_prefix(wanted, config->cuda, 1))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "build.toolkit is %s, but this torch is built for CUDA %s; the major "
                            "versions must agree",
                            wanted, config->cuda);

    const char *folder = installed(context->config, wanted, 2);
    WyToolkitSource source =
        wy_cuda_toolkit_source(wanted, config->os, wy_conda_is_usable(context));
    /* An installed toolkit of the same major is worth more than gigabytes of an older one. */
    if (!folder && !exact && (context->config->python || source != WY_TOOLKIT_INDEX))
        folder = installed(context->config, wanted, 1);
    if (folder)
        return g_strdup(folder);
    if (context->config->python || source == WY_TOOLKIT_NOWHERE)
        return wy_fail_null(error, WY_ERROR_FAILED, "this worker has no nvcc %s", wanted);
    return fetch(context, source, wanted, error);
}
