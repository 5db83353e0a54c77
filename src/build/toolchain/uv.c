/* Runs uv so that its credentials reach neither a list of processes nor a dependency's build. */
#include "wheelyard/build/toolchain/venv.h"

#include "providers.h"
#include "wheelyard/build/runner/variables.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/embedded.h"

#define UV_TIMEOUT_S (INT64_C(2) * 3600)

static bool is_secret_url(const char *word)
{
    g_autofree char *url = wy_capture("(\\w+://\\S+)", word);
    return url && wy_secrets_in(NULL, url);
}

/* An option overrides its variable, so either all of its values move there or none does. */
static void move_index(GPtrArray *argv, const char *option, GHashTable *env, const char *variable)
{
    g_autoptr(GPtrArray) urls = wy_strings_new();
    bool has_secret = false;
    for (guint i = 1; i < argv->len; i++)
        if (g_str_equal(argv->pdata[i - 1], option)) {
            wy_strings_add(urls, argv->pdata[i]);
            has_secret |= is_secret_url(argv->pdata[i]);
        }
    if (!has_secret)
        return;
    for (guint at; g_ptr_array_find_with_equal_func(argv, option, g_str_equal, &at);)
        g_ptr_array_remove_range(argv, at, 2);
    g_hash_table_replace(env, g_strdup(variable), wy_strings_join(urls, " "));
}

static bool move_requirements(const WyStageContext *context, GPtrArray *argv, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = argv->len; i-- > 0;)
        if (is_secret_url(argv->pdata[i])) {
            g_string_append_printf(lines, "%s\n", (char *)argv->pdata[i]);
            g_ptr_array_remove_index(argv, i);
        }
    g_autofree char *path = wy_stage_path(context, "private-requirements.txt");
    if (lines->len)
        wy_strings_addf(argv, "--requirements=%s", path);
    return lines->len == 0 || wy_file_write(path, lines->str, -1, error);
}

static bool screen_backends(const WyStageContext *context, GHashTable *env, GError **error)
{
    g_autofree char *folder = wy_stage_path(context, "uv-site");
    g_autofree char *script = wy_path(folder, "sitecustomize.py");
    g_autoptr(GPtrArray) hidden = wy_variables_for_uv_only(context->config, env);
    g_hash_table_replace(env, g_strdup("WHEELYARD_UV_ONLY"), wy_strings_join(hidden, " "));
    wy_map_set(env, "PYTHONPATH", folder);
    return wy_folder_make(folder, error) &&
           wy_file_write(script, wy_embedded("workers/uv_site.py")->data, -1, error);
}

static WyExit *run(const WyStageContext *context, const GPtrArray *arguments, GError **error)
{
    g_autoptr(GHashTable) env = wy_variables_of_uv(context->config);
    g_autoptr(GPtrArray) argv = wy_strings_of(context->uv, "--color", "never", "--no-progress");
    if (context->config->python)
        wy_strings_add(argv, "--offline");
    wy_strings_extend(argv, arguments);
    move_index(argv, "--index", env, "UV_INDEX");
    move_index(argv, "--default-index", env, "UV_DEFAULT_INDEX");
    if (!move_requirements(context, argv, error) || !screen_backends(context, env, error))
        return NULL;
    return wy_command_run(&(WyCommand){argv, env, context->attempt->folder, UV_TIMEOUT_S, true},
                          error);
}

bool wy_stage_uv(WyStageContext *context, const GPtrArray *arguments, WyFault fault, GError **error)
{
    g_autoptr(WyExit) exit = run(context, arguments, error);
    if (!exit || wy_exit_ok(exit))
        return exit;

    g_autofree char *how = wy_exit_describe(exit);
    g_autofree char *complaint = wy_capture("(?ms)(?:^error:|\xc3\x97) (.*)", exit->log->str);
    bool is_unmet =
        wy_matches("No solution found|Failed to (build|parse)|not compatible", exit->log->str);
    return wy_result_fail(context->result, is_unmet ? fault : WY_FAULT_FARM, "uv %s: %s",
                          complaint ? "could not make the environment" : "failed",
                          complaint ? complaint : how);
}

void wy_stage_uv_try(const WyStageContext *context, const GPtrArray *arguments)
{
    g_autoptr(WyExit) exit = run(context, arguments, NULL);
    if (!exit || !wy_exit_ok(exit))
        wy_attempt_say("going on without that");
}

bool wy_tools_install(WyStageContext *context, const char *folder, const char *python,
                      const GPtrArray *requirements, GError **error)
{
    g_autoptr(GPtrArray) create = wy_strings_of("venv", "--no-project", "--python", python, folder);
    g_autoptr(GPtrArray) install = wy_strings_of("pip", "install", "--python", folder);
    wy_strings_extend(install, requirements);
    return wy_stage_uv(context, create, WY_FAULT_FARM, error) &&
           wy_stage_uv(context, install, WY_FAULT_FARM, error);
}
