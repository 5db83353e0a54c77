#include "wheelyard/util/os/system.h"

#include "platform.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/usage.h"

const char *wy_system_program(void)
{
    static char path[4096];
    size_t size = sizeof path;
    if (!*path && uv_exepath(path, &size) != 0)
        g_error("cannot find the running program");
    return path;
}

static char *own_folder(const char *variable, char *(*usual)(void))
{
    const char *chosen = g_getenv(variable);
    return chosen && *chosen ? g_canonicalize_filename(chosen, NULL) : usual();
}

char *wy_system_cache_path(const char *name)
{
    g_autofree char *cache = own_folder("WHEELYARD_CACHE", wy_platform_cache_folder);
    return wy_path(cache, name);
}

char *wy_system_state_path(void)
{
    return own_folder("WHEELYARD_STATE", wy_platform_state_folder);
}

char *wy_system_installed_path(const char *name)
{
    g_autofree char *path = wy_path(wy_system_program(), "..", "..", name);
    return g_canonicalize_filename(path, NULL);
}

char *wy_system_find_tool(const char *name)
{
    g_autofree char *shipped = wy_system_installed_path("libexec/wheelyard");
    g_autofree char *beside = g_path_get_dirname(wy_system_program());
    g_autofree char *tools = wy_system_cache_path("tools");
    g_autofree char *set_up = wy_system_venv_programs(tools);
    const char *const folders[] = {shipped, beside, set_up};

    char *found = g_find_program_in_path(name);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = wy_path(folders[i], name);
        found = g_find_program_in_path(path);
    }
    return found;
}

char *wy_system_find_example(GError **error)
{
    static const char *const places[] = {"share/wheelyard/matrices/quickstart.yaml",
                                         "matrices/quickstart.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = wy_system_installed_path(places[i]);
        if (wy_file_exists(path))
            return g_steal_pointer(&path);
    }
    return wy_fail_null(error, WY_ERROR_FAILED,
                        "the example is not installed with %s; install wheelyard again",
                        wy_system_program());
}

char *wy_system_find_uv(GError **error)
{
    char *uv = wy_system_find_tool("uv");
    if (!uv)
        wy_error_set(error, WY_ERROR_FAILED,
                     "uv is not installed; put it on PATH, for example with `pipx install uv`");
    return uv;
}

int64_t wy_system_usable_memory(void)
{
    uint64_t limit = uv_get_constrained_memory(), total = uv_get_total_memory();
    return wy_usage_limit_memory((int64_t)(limit ? MIN(limit, total) : total));
}

bool wy_system_stdin_is_terminal(void)
{
    return uv_guess_handle(0) == UV_TTY;
}
