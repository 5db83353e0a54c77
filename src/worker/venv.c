/* Python environments, made by uv. */
#include "stages.h"

#include "wheelyard/base/hash.h"
#include "wheelyard/os/system.h"
#include "wheelyard/os/tree.h"
#include "wheelyard/stack/probe.h"
#include "wheelyard/stack/releases.h"

#include <string.h>

#define UV_TIMEOUT_S (INT64_C(2) * 3600)

bool wy_work_uv(WyWork *work, const GPtrArray *arguments, WyFault fault, GError **error)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(work->uv, "--color", "never", "--no-progress");
    if (work->config->python)
        wy_strings_add(argv, "--offline");
    wy_strings_extend(argv, arguments);
    g_autoptr(WyExit) exit = wy_command_run(
        &(WyCommand){argv, work->uv_env, work->attempt->folder, UV_TIMEOUT_S, true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;

    g_autofree char *how = wy_exit_describe(exit);
    g_autofree char *complaint = wy_capture("(?ms)(?:^error:|\xc3\x97) (.*)", exit->log->str);
    bool is_unmet =
        wy_matches("No solution found|Failed to (build|parse)|not compatible", exit->log->str);
    return wy_result_fail(work->result, is_unmet ? fault : WY_FAULT_FARM, "uv %s: %s",
                          complaint ? "could not make the environment" : "failed",
                          complaint ? complaint : how);
}

static bool install(WyWork *work, const char *python, const GPtrArray *requirements,
                    WyVenvFiles files, WyFault fault, GError **error)
{
    g_autoptr(GPtrArray) arguments = wy_strings_of("pip", "install", "--python", python);
    g_autoptr(GPtrArray) torch =
        work->config->python
            ? wy_strings_of("--no-deps")
            : wy_releases_uv_arguments(&work->order->target, work->config->torch_index);
    wy_strings_extend(arguments, torch);
    if (files == WY_VENV_COPIED)
        wy_strings_add(arguments, "--link-mode=copy");
    wy_strings_extend(arguments, requirements);
    return wy_work_uv(work, arguments, fault, error);
}

static bool create(WyWork *work, const char *folder, const char *python, GError **error)
{
    g_autoptr(GPtrArray) arguments =
        wy_strings_of("venv", "--no-project", "--python", python, folder);
    return wy_work_uv(work, arguments, WY_FAULT_FARM, error);
}

bool wy_venv_make(WyWork *work, const char *folder, const GPtrArray *requirements,
                  WyVenvFiles files, GError **error)
{
    g_autofree char *python = wy_system_venv_python(folder);
    g_autoptr(GPtrArray) none = wy_strings_new();
    /* torch goes in alone first, so that a torch that cannot be had is not blamed on the package.
     */
    return create(work, folder, work->order->target.python, error) &&
           install(work, python, none, files, WY_FAULT_TORCH, error) &&
           (!requirements->len ||
            install(work, python, requirements, files, WY_FAULT_PACKAGE, error));
}

bool wy_venv_install(WyWork *work, const GPtrArray *requirements, GError **error)
{
    return install(work, work->python, requirements, WY_VENV_LINKED, WY_FAULT_PACKAGE, error);
}

bool wy_venv_overlay(WyWork *work, const char *folder, GError **error)
{
    g_autoptr(WyProbe) installed = wy_probe_run(work->config->python, work->env, error);
    if (!installed || !create(work, folder, work->config->python, error))
        return false;

    g_autofree char *python = wy_system_venv_python(folder);
    g_autoptr(GPtrArray) argv =
        wy_strings_of(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))");
    g_autofree char *site = wy_command_output(&(WyCommand){argv, work->env}, error);
    if (!site)
        return false;
    g_autofree char *path = wy_path(site, "installed.pth");
    g_autofree char *lines = wy_strings_join(installed->sites, "\n");
    return wy_file_write(path, lines, -1, error);
}

char *wy_work_cached(WyWork *work, const char *kind, const char *label,
                     const GPtrArray *requirements, WyCacheFiller fill, bool *reused,
                     GError **error)
{
    g_autofree char *listed = wy_strings_join(requirements, "\n");
    g_autofree char *key = g_strjoin("\n", listed, work->config->torch_index, NULL);
    g_autofree char *hash = wy_hash_bytes(key, strlen(key));
    g_autofree char *parent = wy_system_cache_path(kind);
    g_autofree char *folder = g_strdup_printf("%s%c%s-%.12s", parent, G_DIR_SEPARATOR, label, hash);
    g_autofree char *lock_path = g_strconcat(folder, ".lock", NULL);
    g_autoptr(WyLock) lock =
        wy_folder_make(parent, error) ? wy_lock_take(lock_path, true, error) : NULL;
    if (!lock)
        return NULL;

    /* An environment cannot be moved, so it is made in place, and this file says that it is whole.
     */
    g_autofree char *mark = wy_path(folder, "requirements.txt");
    g_autofree char *settings = wy_path(folder, "pyvenv.cfg");
    g_autofree char *python = wy_system_venv_python(folder);
    bool lost_its_python = wy_file_exists(settings) && !wy_file_exists(python);
    *reused = wy_file_exists(mark) && !lost_its_python;
    wy_attempt_say("%s %s", *reused ? "reusing" : "making", folder);
    if (*reused)
        return g_steal_pointer(&folder);

    wy_tree_remove(folder);
    bool made = fill(work, folder, requirements, error) && wy_file_write(mark, listed, -1, error);
    return made ? g_steal_pointer(&folder) : NULL;
}
