#include "wheelyard/util/os/system.h"

#include "../platform.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "win32.h"

#include <aclapi.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <sddl.h>
#include <string.h>

#define CACHE_VARIABLE "WHEELYARD_CACHE"

/* GLib's own handler would open a dialog, and wait for somebody to close it. */
static void log_to_stderr(const char *domain, GLogLevelFlags level, const char *message,
                          void *unused)
{
    if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG))
        return;
    fprintf(stderr, "%s\n", message);
    if (level & G_LOG_FLAG_FATAL)
        TerminateProcess(GetCurrentProcess(), STATUS_STACK_BUFFER_OVERRUN); /* as abort() does */
}

void wy_system_init(void)
{
    g_log_set_default_handler(log_to_stderr, NULL);
    setlocale(LC_CTYPE, ".UTF-8");
    /* A console needs text mode to show UTF-8. A file or a pipe gets the bytes as they are. */
    for (int fd = 0; fd <= 2; fd++)
        if (uv_guess_handle(fd) != UV_TTY)
            _setmode(fd, _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0);
    g_setenv("PYTHONIOENCODING", "utf-8", true); /* to a pipe, Python would write in a code page */

    /* Children inherit this. A dialog about a missing DLL would hold a build until its timeout. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
}

const char *wy_system_os(void)
{
    return "windows";
}

void wy_system_use_temporary(const char *folder)
{
    g_setenv("TMPDIR", folder, true);
    g_setenv("TEMP", folder, true);
    g_setenv("TMP", folder, true);
}

/* GLib's cache folder is Internet Explorer's, which Windows empties. */
char *wy_platform_cache_folder(void)
{
    return wy_path(g_get_user_data_dir(), "wheelyard", "cache");
}

char *wy_platform_state_folder(void)
{
    return wy_path(g_get_user_data_dir(), "wheelyard", "state");
}

/* Paths for builds. cl and ninja stop at 260 characters, and nvcc at any that is not ASCII. */

static bool is_plain(const char *path)
{
    return wy_matches("^[\\w:\\\\.~-]+$", path);
}

char *wy_win32_user(HANDLE process)
{
    union {
        TOKEN_USER user;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } token;
    DWORD size;
    HANDLE handle;
    char *text = NULL;
    if (!OpenProcessToken(process, TOKEN_QUERY, &handle))
        return NULL;
    if (GetTokenInformation(handle, TokenUser, &token, sizeof token, &size))
        ConvertSidToStringSidA(token.user.User.Sid, &text);
    CloseHandle(handle);
    char *sid = g_strdup(text);
    LocalFree(text);
    return sid;
}

static bool is_owned_by(const char *folder, const char *sid)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    PSID owner;
    char *text = NULL;
    bool owned = GetNamedSecurityInfoA(folder, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner,
                                       NULL, NULL, NULL, &descriptor) == ERROR_SUCCESS &&
                 ConvertSidToStringSidA(owner, &text) && g_str_equal(text, sid);
    LocalFree(text);
    LocalFree(descriptor);
    return owned;
}

/* Every user may write to a folder at the top of a drive, unless it is made to say otherwise. */
static char *make_folder_on_drive(GError **error)
{
    g_autofree char *sid = wy_win32_user(GetCurrentProcess());
    if (!sid)
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot tell who the user is");
    g_autofree char *hash = wy_hash_bytes(sid, strlen(sid));
    const char *drive = g_getenv("SYSTEMDRIVE");
    g_autofree char *folder = g_strdup_printf("%s\\wy-%.4s", drive ? drive : "C:", hash);
    g_autofree char *rules =
        g_strdup_printf("O:%sD:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", sid, sid);
    SECURITY_ATTRIBUTES private = {sizeof private};
    if (ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1,
                                                             &private.lpSecurityDescriptor, NULL))
        CreateDirectoryA(folder, &private);
    LocalFree(private.lpSecurityDescriptor);
    if (!is_owned_by(folder, sid))
        return wy_fail_null(error, WY_ERROR_FAILED,
                            "cannot make %s this user's own; set " CACHE_VARIABLE
                            " to a short path in ASCII with no spaces",
                            folder);
    return g_steal_pointer(&folder);
}

/* The 8.3 name, where the volume keeps one. */
static char *plainest_name(const char *folder)
{
    char alias[MAX_PATH];
    DWORD size = is_plain(folder) ? 0 : GetShortPathNameA(folder, alias, sizeof alias);
    return g_strdup(size && size < sizeof alias ? alias : folder);
}

bool wy_system_prepare_to_build(GError **error)
{
    const char *chosen = g_getenv(CACHE_VARIABLE), *profile = g_getenv("USERPROFILE");
    g_autofree char *folder = chosen && *chosen              ? g_canonicalize_filename(chosen, NULL)
                              : profile && is_plain(profile) ? wy_path(profile, ".wy")
                                                             : make_folder_on_drive(error);
    if (!folder || !wy_folder_make(folder, error))
        return false;
    g_autofree char *name = plainest_name(folder);
    g_setenv(CACHE_VARIABLE, name, true);
    return true;
}

GPtrArray *wy_system_toolkit_places(void)
{
    GPtrArray *places = wy_strings_of(g_getenv("CUDA_PATH"));
    const char *programs = g_getenv("PROGRAMFILES");
    g_autofree char *parent =
        wy_path(programs ? programs : "", "NVIDIA GPU Computing Toolkit", "CUDA");
    g_autoptr(GPtrArray) names = wy_folder_list(parent);
    WY_EACH (const char, name, names)
        g_ptr_array_add(places, wy_path(parent, name));
    return places;
}

char *wy_system_venv_programs(const char *venv)
{
    return wy_path(venv, "Scripts");
}

/* A conda environment has its interpreter at the top. */
char *wy_system_venv_python(const char *venv)
{
    g_autofree char *top = wy_path(venv, "python.exe");
    return wy_file_exists(top) ? g_steal_pointer(&top) : wy_path(venv, "Scripts", "python.exe");
}

/* python3.exe is often only an advertisement for the Store. */
const char *const wy_system_python_names[] = {"python", "py", NULL};

bool wy_system_terminal(int *columns, int *rows)
{
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode;
    if (!GetConsoleScreenBufferInfo(console, &screen) || !GetConsoleMode(console, &mode) ||
        !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING))
        return false;
    *columns = screen.srWindow.Right - screen.srWindow.Left + 1;
    *rows = screen.srWindow.Bottom - screen.srWindow.Top + 1;
    return true;
}

char *wy_system_glibc(void)
{
    return NULL;
}
