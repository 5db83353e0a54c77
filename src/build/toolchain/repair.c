/* build.repair: auditwheel or delvewheel, told to leave out what torch and the driver bring. */
#include "wheelyard/build/toolchain/provision.h"

#include "wheelyard/util/os/system.h"

static bool fill_tools(WyWork *work, const char *folder, const GPtrArray *requirements,
                       GError **error)
{
    g_autoptr(GPtrArray) create =
        wy_strings_of("venv", "--no-project", "--python", work->python, folder);
    g_autoptr(GPtrArray) install = wy_strings_of("pip", "install", "--python", folder);
    wy_strings_extend(install, requirements);
    return wy_work_uv(work, create, WY_FAULT_FARM, error) &&
           wy_work_uv(work, install, WY_FAULT_FARM, error);
}

/* They get an environment of their own, so that their dependencies cannot disturb the build's. */
static char *provide_tools(WyWork *work, GError **error)
{
    if (work->config->python)
        return g_strdup(work->python);
    g_autoptr(GPtrArray) tools = wy_work_is_windows(work)
                                     ? wy_strings_of("delvewheel")
                                     : wy_strings_of("auditwheel>=6.4", "patchelf");
    g_autofree char *label = g_strconcat("repair-py", work->order->target.python, NULL);
    g_autofree char *folder =
        wy_work_cached(work, &(WyCacheEntry){"envs", label, tools, fill_tools}, error);
    return folder ? wy_system_venv_python(folder) : NULL;
}

char *wy_repair_wheel(WyWork *work, const WyControl *control, const char *wheel, GError **error)
{
    g_autofree char *python = provide_tools(work, error);
    if (!python)
        return NULL;
    wy_attempt_say("bundling outside libraries");
    const WyRecipe *recipe = &work->order->recipe;
    const WyStep step = {"build.repair", WY_FAULT_PACKAGE, work->source,
                         wy_recipe_build_timeout(recipe)};
    g_autofree char *folder = wy_work_path(work, "repaired");
    g_autoptr(json_t) question = json_pack(
        "{so so so so so}", "python", wy_json_string(python), "wheel", wy_json_string(wheel),
        "folder", wy_json_string(folder), "site", wy_json_string(control->site), "exclude",
        wy_json_strings(recipe->build.repair_exclude));
    g_autoptr(json_t) answer = wy_work_ask(work, &step, "build", "repair", question, error);
    return answer ? wy_path(folder, wy_json_get_string(answer, "wheel")) : NULL;
}
