/* The Python environment in which a wheel is built. */
#include "build_steps.h"

#include "wheelyard/build/runner/cache.h"
#include "wheelyard/build/toolchain/venv.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

static GPtrArray *base_requirements(const WyBuildConfig *config)
{
    /* Older builders import packaging from pkg_resources, which setuptools 70 dropped. */
    bool is_old = wy_version_compare(config->torch, "2.3") < 0;
    return wy_strings_of(is_old ? "setuptools<70" : "setuptools", "wheel", "ninja", "packaging",
                         "tomli; python_version < '3.11'");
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

/* Adds what the matrix and pyproject.toml require, and the stage's Python lacks. */
static bool add_unmet(WyStageContext *context, GPtrArray *requirements, GError **error)
{
    const WyStep step = {"reading pyproject.toml", WY_FAULT_PACKAGE, context->source,
                         WY_ASK_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so}", "requires", wy_json_strings(context->spec->recipe.build.requires));
    g_autoptr(json_t) unmet = wy_stage_ask(context, &step, "build", "unmet", question, error);
    for (size_t i = 0; i < json_array_size(unmet); i++)
        wy_strings_add_once(requirements, json_string_value(json_array_get(unmet, i)));
    return unmet;
}

/* A named source may hold another torch of the same version by now, so nothing of it is cached. */
static char *fresh_python(WyStageContext *context, GPtrArray *requirements, GError **error)
{
    g_autofree char *folder = wy_stage_path(context, "env");
    WyVenvFiles files = context->spec->recipe.build.before ? WY_VENV_COPIED : WY_VENV_LINKED;
    if (!wy_venv_make(context, folder, requirements, files, error))
        return NULL;
    wy_take(&context->python, wy_system_venv_python(folder));
    guint base_count = requirements->len;
    bool provided =
        add_unmet(context, requirements, error) &&
        (requirements->len == base_count || wy_venv_install(context, requirements, error));
    return provided ? g_strdup(context->python) : NULL;
}

char *wy_build_python_provide(WyStageContext *context, GError **error)
{
    if (context->config->python)
        return g_strdup(context->config->python);

    g_autoptr(GPtrArray) requirements = base_requirements(&context->spec->target);
    if (context->spec->target.torch_source)
        return fresh_python(context, requirements, error);
    guint base_count = requirements->len;
    wy_take(&context->python, cached_python(context, requirements, error));
    if (!context->python || !add_unmet(context, requirements, error))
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
