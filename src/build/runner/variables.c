#include "wheelyard/build/runner/variables.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/environment.h"

#include <string.h>

#define FOR_A_STAGE (WY_FOR_NETWORK | WY_FOR_COMPILERS)
#define FOR_A_DEPENDENCY (FOR_A_STAGE | WY_FOR_TOOLKIT | WY_FOR_LOADER)
#define ENGINE_VARIABLE "^(?:--env=|-e=?)?([A-Z]\\w*)"

/* The engine takes the value of `--env NAME` from its own environment. */
static GHashTable *engine_variables(const WyWorkerConfig *config)
{
    GHashTable *env = wy_environment_for(WY_FOR_CONTAINERS);
    g_autoptr(GHashTable) fetching = wy_environment_for(WY_FOR_UV | WY_FOR_CONDA);
    g_autoptr(GPtrArray) names = wy_map_keys(fetching);
    WY_EACH (const char, name, names)
        if (wy_matches(WY_CONTAINER_VARIABLES, name))
            wy_environment_pass(env, name);
    WY_EACH (const char, option, config->engine_options) {
        g_autofree char *name = wy_capture(ENGINE_VARIABLE "$", option);
        if (name)
            wy_environment_pass(env, name);
    }
    return env;
}

GHashTable *wy_variables_of_attempt(const WyWorkerConfig *config)
{
    return config->image ? engine_variables(config)
                         : wy_environment_for(WY_FOR_SELF | WY_FOR_PYTHON | WY_FOR_UV |
                                              WY_FOR_CONDA | FOR_A_DEPENDENCY);
}

GHashTable *wy_variables_of_stage(const WyWorkerConfig *config)
{
    GHashTable *env = wy_environment_for(FOR_A_STAGE | (config->python ? WY_FOR_PYTHON : 0));
    wy_map_set(env, "LC_ALL", "C.UTF-8");
    wy_map_set(env, "PYTHONIOENCODING", "utf-8");
    if (!config->python)
        wy_map_set(env, "PYTHONNOUSERSITE", "1");
    wy_map_update(env, config->env);
    return env;
}

/* uv looks for Pythons on PATH, where pyenv shows only the selected one. */
static char *path_with_pyenv(void)
{
    const char *root = g_getenv("PYENV_ROOT");
    g_autofree char *versions =
        root ? wy_path(root, "versions") : wy_path(g_get_home_dir(), ".pyenv", "versions");
    g_autoptr(GPtrArray) names = wy_folder_list(versions);
    g_autoptr(GPtrArray) path = wy_strings_of(g_getenv("PATH"));
    WY_EACH (const char, name, names)
        g_ptr_array_add(path, wy_path(versions, name, "bin"));
    return wy_strings_join(path, G_SEARCHPATH_SEPARATOR_S);
}

GHashTable *wy_variables_of_uv(const WyWorkerConfig *config)
{
    GHashTable *env = wy_environment_for(WY_FOR_UV | FOR_A_DEPENDENCY);
    g_autoptr(GPtrArray) extra = wy_map_keys(config->env);
    WY_EACH (const char, name, extra)
        if (!g_str_equal(name, "VIRTUAL_ENV"))
            wy_map_set(env, name, g_hash_table_lookup(config->env, name));
    g_hash_table_replace(env, g_strdup("PATH"), path_with_pyenv());
    return env;
}

/* A path is no secret, and errors have to name it; but a key in base64 may start with / too. */
static bool is_path(const char *value)
{
    g_autofree char *first = g_strndup(value, strcspn(value, G_SEARCHPATH_SEPARATOR_S));
    g_autofree char *top = wy_capture("^(/[^/]+|[A-Za-z]:[\\\\/])", first);
    return top && wy_file_exists(top) && !wy_matches("://|=| -", value);
}

static bool is_secret(const char *name, const char *value)
{
    return !is_path(value) && wy_secrets_in(name, value);
}

GPtrArray *wy_variables_for_uv_only(const WyWorkerConfig *config, GHashTable *uv_env)
{
    g_autoptr(GHashTable) always = wy_environment_for(WY_FOR_NETWORK);
    g_autoptr(GHashTable) usual = wy_environment_for(FOR_A_DEPENDENCY);
    g_autoptr(GPtrArray) names = wy_map_keys(uv_env);
    GPtrArray *hidden = wy_strings_new();
    WY_EACH (const char, name, names) {
        bool is_for_builds =
            g_hash_table_contains(usual, name) || g_hash_table_contains(config->env, name);
        if (!g_hash_table_contains(always, name) &&
            (!is_for_builds || is_secret(name, g_hash_table_lookup(uv_env, name))))
            wy_strings_add(hidden, name);
    }
    return hidden;
}

static void add_secret(void *name, void *value, void *secrets)
{
    if (value && !is_path(value))
        wy_secrets_add(secrets, name, value);
}

/* Of what it inherits, the rest are settings, whose values are ordinary words in a log. */
static void add_inherited_secret(void *name, void *value, void *secrets)
{
    if (strstr(value, "://") || wy_secrets_in(name, "") || wy_matches("^(GIT|GCM)_", name))
        add_secret(name, value, secrets);
}

static void add_engine_secret(GPtrArray *secrets, const char *option)
{
    g_autoptr(GPtrArray) parts = wy_captures(ENGINE_VARIABLE "(?:=(.*))?$", option);
    if (!parts)
        return;
    char *name = parts->pdata[1], *value = parts->pdata[2];
    add_secret(name, *value ? value : (char *)g_getenv(name), secrets);
}

GPtrArray *wy_variables_secrets(const WyWorkerConfig *config)
{
    GPtrArray *secrets = wy_strings_new();
    g_autoptr(GHashTable) inherited = wy_variables_of_attempt(config);
    g_hash_table_foreach(inherited, add_inherited_secret, secrets);
    g_hash_table_foreach(config->env, add_secret, secrets);
    g_hash_table_foreach(config->torch_sources, add_inherited_secret, secrets);
    add_secret(NULL, config->torch_index, secrets);
    add_secret(NULL, config->cuda_redist, secrets);
    WY_EACH (const char, option, config->engine_options)
        add_engine_secret(secrets, option);
    return secrets;
}
