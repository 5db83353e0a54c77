/* The Python environment in which a wheel is built. */
#include "build_steps.h"

#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/build/runner/cache.h"
#include "wheelyard/build/toolchain/venv.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

static GPtrArray *base_requirements(const WyBuildConfig *config)
{
    /* Older builders import packaging from pkg_resources, which setuptools 70 dropped. */
    bool is_old = wy_version_compare(config->torch, "2.3") < 0;
    GPtrArray *requirements = wy_strings_of(is_old ? "setuptools<70" : "setuptools", "wheel",
                                            "ninja", "packaging", "tomli; python_version < '3.11'");
    if (wy_version_compare(config->python, "3.8") < 0)
        wy_strings_add(requirements, "importlib-metadata");
    return requirements;
}

static bool fill_environment(WyStageContext *context, const char *folder,
                             const GPtrArray *requirements, GError **error)
{
    return wy_venv_make(context, folder, requirements, WY_VENV_LINKED, error);
}

static char *cached_python(WyStageContext *context, const GPtrArray *requirements, GError **error)
{
    g_autofree char *id = wy_build_config_stack_id(&context->spec->target);
    g_autofree char *origin = wy_venv_origin(context);
    const WyCacheEntry entry = {"envs",           id,     requirements,
                                fill_environment, origin, &context->result->environment->reused};
    g_autofree char *folder = wy_stage_cached(context, &entry, error);
    return folder ? wy_system_venv_python(folder) : NULL;
}

json_t *wy_build_python_ask(WyStageContext *context, const WyStep *step, const char *action,
                            const json_t *question, GError **error)
{
    json_t *answer = wy_stage_ask(context, step, "build", action, question, error);
    g_autofree char *path = wy_stage_path(context, "adjustments.log");
    g_autoptr(GString) log = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    g_autoptr(GPtrArray) lines = wy_strings_split(log ? log->str : "", "\r\n");
    WY_EACH (const char, line, lines) {
        g_autoptr(GPtrArray) parts = wy_captures("^(\\w+) (.+)", line);
        if (parts)
            wy_stage_adjust(context, parts->pdata[1], "%s", (char *)parts->pdata[2]);
    }
    return answer;
}

/* Adds what the matrix, pyproject.toml and the backend require, if the stage's Python lacks any. */
static bool add_unmet(WyStageContext *context, const GPtrArray *asked, GPtrArray *requirements,
                      GError **error)
{
    const WyBuildSettings *build = &context->spec->recipe.build;
    const WyStep step = {"reading the build's requirements", WY_FAULT_PACKAGE, context->source,
                         WY_ASK_TIMEOUT_S};
    g_autoptr(json_t) question = json_pack(
        "{so so sb}", "requires", wy_json_strings(build->requires), "asked",
        asked ? wy_json_strings(asked) : json_array(), "adjust", build->adjust.build_requires);
    g_autoptr(json_t) unmet = wy_build_python_ask(context, &step, "unmet", question, error);
    for (size_t i = 0; i < json_array_size(unmet); i++)
        wy_strings_add_once(requirements, json_string_value(json_array_get(unmet, i)));
    return unmet;
}

/* With no pip of its own, it would find the worker's, and change the user's environment. */
static bool runs_pip(const WyStageContext *context)
{
    g_autofree char *setup = wy_build_text(context->source, "setup.py");
    return wy_matches("[\"']pip3?[\"'],\\s*[\"'](un)?install|"
                      "(system|run|call|check_output|Popen)\\(\\s*f?[\"'][^\"'\\n]*\\bpip3? ",
                      setup);
}

bool wy_build_may_change_python(const WyStageContext *context)
{
    return context->spec->recipe.build.before || runs_pip(context);
}

/*
 * A named source may hold another torch of the same version by now, and pip changes what is there.
 */
static bool needs_fresh_python(const WyStageContext *context)
{
    return context->spec->target.torch_source || runs_pip(context);
}

static char *fresh_python(WyStageContext *context, GPtrArray *requirements, GError **error)
{
    if (runs_pip(context))
        wy_strings_add(requirements, "pip");
    g_autofree char *folder = wy_stage_path(context, "env");
    WyVenvFiles files = context->spec->recipe.build.before ? WY_VENV_COPIED : WY_VENV_LINKED;
    if (!wy_venv_make(context, folder, requirements, files, error))
        return NULL;
    wy_take(&context->python, wy_system_venv_python(folder));
    guint base_count = requirements->len;
    bool provided =
        add_unmet(context, NULL, requirements, error) &&
        (requirements->len == base_count || wy_venv_install(context, requirements, error));
    return provided ? g_strdup(context->python) : NULL;
}

char *wy_build_python_provide(WyStageContext *context, GError **error)
{
    if (context->config->python)
        return g_strdup(context->config->python);

    g_autoptr(GPtrArray) requirements = base_requirements(&context->spec->target);
    if (needs_fresh_python(context))
        return fresh_python(context, requirements, error);
    guint base_count = requirements->len;
    wy_take(&context->python, cached_python(context, requirements, error));
    if (!context->python || !add_unmet(context, NULL, requirements, error))
        return NULL;
    if (!context->spec->recipe.build.before)
        return requirements->len > base_count ? cached_python(context, requirements, error)
                                              : g_strdup(context->python);

    /* The script may edit torch, and a linked file would carry the edit into uv's cache. */
    g_autofree char *folder = wy_stage_path(context, "env");
    context->result->environment->reused = false;
    return wy_venv_make(context, folder, requirements, WY_VENV_COPIED, error)
               ? wy_system_venv_python(folder)
               : NULL;
}

static bool record_packages(WyStageContext *context, GError **error)
{
    const WyStep step = {"listing the packages", WY_FAULT_FARM, .timeout_s = WY_ASK_TIMEOUT_S};
    g_autoptr(json_t) listed = wy_build_python_ask(context, &step, "packages", NULL, error);
    GPtrArray *packages = context->result->environment->packages;
    g_ptr_array_set_size(packages, 0);
    for (size_t i = 0; i < json_array_size(listed); i++)
        wy_strings_add(packages, json_string_value(json_array_get(listed, i)));
    return listed;
}

/* Other attempts use a cached environment, so the stage moves to another that has it all. */
static bool move_to_cached(WyStageContext *context, const GPtrArray *requirements, GError **error)
{
    g_autofree char *python = cached_python(context, requirements, error);
    if (!python)
        return false;
    g_autofree char *old = g_path_get_dirname(context->python);
    g_autofree char *new = g_path_get_dirname(python);
    g_autofree char *path = wy_replace(g_hash_table_lookup(context->env, "PATH"), old, new);
    wy_map_set(context->env, "PATH", path);
    wy_set(&context->python, python);
    return true;
}

bool wy_build_python_extend(WyStageContext *context, const GPtrArray *asked, GError **error)
{
    g_autoptr(GPtrArray) requirements = base_requirements(&context->spec->target);
    guint base_count = requirements->len;
    if (!add_unmet(context, asked, requirements, error))
        return false;
    if (requirements->len == base_count)
        return true;
    bool is_private = needs_fresh_python(context) || context->spec->recipe.build.before;
    return (is_private ? wy_venv_install(context, requirements, error)
                       : move_to_cached(context, requirements, error)) &&
           record_packages(context, error) && wy_launcher_look_again(context, error);
}
