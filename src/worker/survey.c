/* What this machine can do. */
#include "stages.h"

#include "wheelyard/base/version.h"
#include "wheelyard/os/system.h"
#include "wheelyard/stack/probe.h"

static bool survey_python(WyWorkerConfig *config, WyOffer *offer, GError **error)
{
    g_autoptr(WyProbe) probe = wy_probe_run(config->python, NULL, error);
    if (!probe)
        return false;
    if (!probe->torch_site)
        return wy_fail(error, WY_ERROR_INPUT, "%s has no torch installed", config->python);
    wy_take(&config->python, g_canonicalize_filename(probe->interpreter, NULL));
    offer->only = wy_target_new();
    *offer->only = (WyTarget){g_strdup(probe->stack.torch), g_strdup(probe->stack.cuda),
                              wy_python_minor(probe->stack.python), g_strdup(offer->os)};
    return true;
}

/* Where torch's own builder would look, and beside it. */
static GPtrArray *usual_toolkit_places(void)
{
    GPtrArray *places = wy_strings_of(g_getenv("CUDA_HOME"));
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    if (nvcc)
        g_ptr_array_add(places, g_canonicalize_filename("../..", nvcc));
    g_autoptr(GPtrArray) names = wy_folder_list("/usr/local");
    WY_EACH (const char, name, names)
        if (g_str_has_prefix(name, "cuda"))
            g_ptr_array_add(places, wy_path("/usr/local", name));
    return places;
}

static bool survey_toolkits(WyWorkerConfig *config, WyOffer *offer, GError **error)
{
    WY_EACH (char, folder, config->toolkits) {
        g_autofree char *version = wy_toolkit_version(folder);
        if (!version)
            return wy_fail(error, WY_ERROR_INPUT,
                           "%s is no CUDA toolkit: it has no working bin/nvcc", folder);
        wy_strings_add(offer->toolkits, version);
        wy_take((char **)&config->toolkits->pdata[folder_index],
                g_canonicalize_filename(folder, NULL));
    }

    /* What the index can provide comes from there, so that builds do not vary with the machine. */
    g_autoptr(GPtrArray) places = usual_toolkit_places();
    WY_EACH (const char, folder, places) {
        g_autofree char *version = wy_toolkit_version(folder);
        if (version && !(offer->fetches_toolkits && wy_toolkit_is_on_index(version)) &&
            wy_strings_add_once(offer->toolkits, version))
            wy_strings_add(config->toolkits, folder);
    }
    return true;
}

static bool has_gpu(void)
{
    g_autoptr(GPtrArray) argv = wy_strings_of("nvidia-smi", "-L");
    g_autofree char *list = wy_command_output(&(WyCommand){argv, .timeout_s = 60}, NULL);
    return list && g_str_has_prefix(list, "GPU ");
}

WyOffer *wy_worker_survey(WyWorkerConfig *config, GError **error)
{
    g_autofree char *uv = wy_system_find_uv(error);
    g_autoptr(WyOffer) offer = wy_offer_new();
    offer->name = g_strdup(config->name);
    offer->instance = g_uuid_string_random();
    offer->os = g_strdup(wy_system_os());
    offer->slots = config->slots;
    offer->fetches_toolkits = !config->python;
    offer->has_gpu = has_gpu();
    bool surveyed = uv && (!config->python || survey_python(config, offer, error)) &&
                    survey_toolkits(config, offer, error);
    return surveyed ? g_steal_pointer(&offer) : NULL;
}
