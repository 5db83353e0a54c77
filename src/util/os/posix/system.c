#include "wheelyard/util/os/system.h"

#include "../platform.h"
#include "wheelyard/util/base/file.h"

#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

void wy_system_init(void)
{
    /* File names in archives are UTF-8, whatever the user's locale says. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A peer that hangs up is an error to handle, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
}

const char *wy_system_os(void)
{
#ifdef __aarch64__
    return "linux-aarch64";
#else
    return "linux";
#endif
}

char *wy_platform_cache_folder(void)
{
    return wy_path(g_get_user_cache_dir(), "wheelyard");
}

char *wy_platform_state_folder(void)
{
    return wy_path(g_get_user_state_dir(), "wheelyard");
}

void wy_system_use_temporary(const char *folder)
{
    g_setenv("TMPDIR", folder, true);
}

bool wy_system_prepare_to_build(GError **error)
{
    return true;
}

GPtrArray *wy_system_toolkit_places(void)
{
    GPtrArray *places = wy_strings_new();
    g_autoptr(GPtrArray) names = wy_folder_list("/usr/local");
    WY_EACH (const char, name, names)
        if (g_str_has_prefix(name, "cuda"))
            g_ptr_array_add(places, wy_path("/usr/local", name));
    return places;
}

char *wy_system_venv_programs(const char *venv)
{
    return wy_path(venv, "bin");
}

char *wy_system_venv_python(const char *venv)
{
    return wy_path(venv, "bin", "python");
}

const char *const wy_system_python_names[] = {"python3", "python", NULL};

bool wy_system_terminal(int *columns, int *rows)
{
    struct winsize size;
    if (wy_equal(g_getenv("TERM"), "dumb") || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return false;
    *columns = size.ws_col ? size.ws_col : 80;
    *rows = size.ws_row ? size.ws_row : 24;
    return true;
}

/* Not this process's own, which in a container has been brought from outside. */
char *wy_system_glibc(void)
{
    g_autoptr(GPtrArray) argv = wy_strings_of("getconf", "GNU_LIBC_VERSION");
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SYSTEM);
    g_autofree char *said = wy_command_output(&(WyCommand){argv, env, .timeout_s = 60}, NULL);
    return said ? wy_capture("^glibc (\\d+\\.\\d+)", said) : NULL;
}
