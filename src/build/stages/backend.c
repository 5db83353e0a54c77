/* Calls the hooks of the package's build backend, through workers/build.py. */
#include "build_steps.h"

#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/formats/version.h"

static int by_version(const void *a, const void *b)
{
    return wy_version_compare(a, b);
}

/* The capabilities of the cell's architectures, from the oldest. */
static GPtrArray *reported_gpus(const WyStageContext *context)
{
    GPtrArray *gpus = wy_strings_new();
    if (!context->spec->recipe.build.adjust.gpu)
        return gpus;
    WY_EACH (const char, arch, context->result->environment->gpu_archs) {
        g_autofree char *capability = wy_capture("^([\\d.]+)", arch);
        wy_strings_add_once(gpus, capability);
    }
    wy_list_sort(gpus, by_version);
    return gpus;
}

bool wy_backend_adjust_pythons(WyStageContext *context, GError **error)
{
    g_autoptr(GPtrArray) gpus = reported_gpus(context);
    const char *project =
        context->spec->recipe.build.adjust.downloads ? context->spec->project : NULL;
    g_autofree char *folder = wy_stage_path(context, "adjust");
    g_autofree char *script = wy_path(folder, "sitecustomize.py");
    g_autofree char *path = wy_path(folder, "settings.json");
    g_autoptr(json_t) settings =
        json_pack("{so ss?}", "gpus", wy_json_strings(gpus), "project", project);
    g_autofree char *text = wy_json_text(settings);
    wy_stage_prepend(context, "PYTHONPATH", folder);
    return wy_folder_make(folder, error) && wy_file_write(path, text, -1, error) &&
           wy_file_write(script, wy_embedded("workers/build_site.py")->data, -1, error);
}

static json_t *config_settings(const WyStageContext *context)
{
    GHashTable *given = context->spec->recipe.build.config_settings;
    g_autoptr(GPtrArray) keys = wy_map_keys(given);
    json_t *settings = json_object();
    WY_EACH (const char, key, keys) {
        g_autofree char *value =
            wy_recipe_expand(g_hash_table_lookup(given, key), &context->spec->target,
                             context->result->environment->gpu_archs);
        json_object_set_new(settings, key, wy_json_string(value));
    }
    return settings;
}

static json_t *cmake_settings(const WyStageContext *context)
{
    if (!context->spec->recipe.build.adjust.cmake)
        return json_null();
    int standard = wy_launcher_cxx_standard(context);
    return json_pack("{so si}", "gpu_archs",
                     wy_json_strings(context->result->environment->gpu_archs), "standard",
                     standard);
}

/*
 * A hook that stops at an import of a well-known package is called again with that package. It
 * ends, since build.py asks for each only once.
 */
static json_t *call_hook(WyStageContext *context, GPtrArray *asked, const char *action,
                         const char *folder, GError **error)
{
    const WyRecipe *recipe = &context->spec->recipe;
    const WyStep step = {"the build", WY_FAULT_PACKAGE, context->source,
                         wy_recipe_build_timeout(recipe)};
    bool may_add = recipe->build.adjust.build_requires && !context->config->python;
    for (;;) {
        g_autoptr(json_t) question =
            json_pack("{so so so so sb}", "folder", wy_json_string(folder), "config_settings",
                      config_settings(context), "cmake", cmake_settings(context), "asked",
                      wy_json_strings(asked), "may_add", may_add);
        g_autoptr(json_t) answer = wy_build_python_ask(context, &step, action, question, error);
        const json_t *wanted = json_object_get(answer, "requires");
        for (size_t i = 0; i < json_array_size(wanted); i++)
            wy_strings_add_once(asked, json_string_value(json_array_get(wanted, i)));
        if (json_array_size(wanted) && !wy_build_python_extend(context, asked, error))
            return NULL;
        if (!json_object_get(answer, "again"))
            return g_steal_pointer(&answer);
    }
}

bool wy_backend_meet_requirements(WyStageContext *context, GPtrArray *asked, GError **error)
{
    if (context->config->python) /* an installed environment is used as it is */
        return true;
    g_autoptr(json_t) answer = call_hook(context, asked, "requires", NULL, error);
    return answer;
}

char *wy_backend_build(WyStageContext *context, GPtrArray *asked, const char *folder,
                       GError **error)
{
    g_autoptr(json_t) answer = call_hook(context, asked, "wheel", folder, error);
    const char *filename = answer ? wy_json_get_string(answer, "wheel") : NULL;
    g_autoptr(WyWheelName) name = filename ? wy_wheel_name_parse(filename, error) : NULL;
    if (name && !g_str_equal(name->project, context->spec->project))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "the source builds %s, but the matrix is named %s; fix `name`",
                            name->project, context->spec->project);
    return name ? wy_path(folder, filename) : NULL;
}
