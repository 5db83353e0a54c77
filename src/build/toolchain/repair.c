/* build.repair: auditwheel or delvewheel, told to leave out what torch and the driver bring. */
#include "wheelyard/build/toolchain/compiler.h"

#include "providers.h"
#include "wheelyard/util/os/system.h"

static bool fill_tools(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                       GError **error)
{
    return wy_tools_install(context, folder, context->python, requirements, error);
}

/* They get an environment of their own, so that their dependencies cannot disturb the build's. */
static char *provide_tools(WyStageContext *context, GError **error)
{
    if (context->config->python)
        return g_strdup(context->python);
    g_autoptr(GPtrArray) tools = wy_stage_is_windows(context)
                                     ? wy_strings_of("delvewheel")
                                     : wy_strings_of("auditwheel>=6.4", "patchelf");
    g_autofree char *label = g_strconcat("repair-py", context->spec->target.python, NULL);
    g_autofree char *folder =
        wy_stage_cached(context, &(WyCacheEntry){"envs", label, tools, fill_tools}, error);
    return folder ? wy_system_venv_python(folder) : NULL;
}

char *wy_repair_wheel(WyStageContext *context, const WyTorchCheck *torch_check, const char *wheel,
                      GError **error)
{
    g_autofree char *python = provide_tools(context, error);
    if (!python)
        return NULL;
    wy_attempt_say("bundling outside libraries");
    const WyRecipe *recipe = &context->spec->recipe;
    const WyStep step = {"build.repair", WY_FAULT_PACKAGE, context->source,
                         wy_recipe_build_timeout(recipe)};
    g_autofree char *folder = wy_stage_path(context, "repaired");
    g_autoptr(json_t) question = json_pack(
        "{so so so so so}", "python", wy_json_string(python), "wheel", wy_json_string(wheel),
        "folder", wy_json_string(folder), "site", wy_json_string(torch_check->site), "exclude",
        wy_json_strings(recipe->build.repair_exclude));
    g_autoptr(json_t) answer = wy_stage_ask(context, &step, "build", "repair", question, error);
    return answer ? wy_path(folder, wy_json_get_string(answer, "wheel")) : NULL;
}
