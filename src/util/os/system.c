#include "wheelyard/util/os/system.h"

#include "platform.h"
#include "wheelyard/util/base/file.h"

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

char *wy_system_find_uv(GError **error)
{
    g_autofree char *tools = wy_system_cache_path("tools");
    g_autofree char *programs = wy_system_venv_programs(tools);
    g_autofree char *installed = wy_path(programs, "uv");
    g_autofree char *shipped =
        g_canonicalize_filename("../../libexec/wheelyard/uv", wy_system_program());
    char *uv = g_find_program_in_path("uv");
    uv = uv ? uv : g_find_program_in_path(shipped);
    uv = uv ? uv : g_find_program_in_path(installed);
    if (!uv)
        wy_error_set(error, WY_ERROR_FAILED,
                     "uv is not installed; put it on PATH, for example with `pipx install uv`");
    return uv;
}

int64_t wy_system_usable_memory(void)
{
    uint64_t limit = uv_get_constrained_memory(), total = uv_get_total_memory();
    return (int64_t)(limit ? MIN(limit, total) : total);
}

bool wy_system_stdin_is_terminal(void)
{
    return uv_guess_handle(0) == UV_TTY;
}
