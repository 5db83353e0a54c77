#include "wheelyard/util/os/system.h"

#include "../platform.h"
#include "win32.h"

#include <string.h>
#include <winioctl.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define RENAME_TRIES 20
#define RENAME_PAUSE_MS 100

/* Besides "..": a drive or a stream, the other separator, and the devices that every folder has. */
const WyArchiveRules wy_platform_archives = {
    .bad_names = "(?i)^/|[:\\\\]|(^|/)(\\.\\.[. ]*|con|prn|aux|nul|(com|lpt)\\d)(/|$)",
    .complaint = "leaves its folder, or has a name that Windows forbids",
    .read_options = "tar:hdrcharset=UTF-8",
    .write_options = "gnutar:hdrcharset=UTF-8",
};

char *wy_platform_long_path(const char *path)
{
    if (g_str_has_prefix(path, "\\\\?\\"))
        return g_strdup(path);
    g_autofree char *whole = g_strdelimit(g_canonicalize_filename(path, NULL), "/", '\\');
    return g_str_has_prefix(whole, "\\\\") ? g_strconcat("\\\\?\\UNC", whole + 1, NULL)
                                           : g_strconcat("\\\\?\\", whole, NULL);
}

/* The manifest makes UTF-8 this program's code page, but only wide calls take long paths. */
static wchar_t *wide_path(const char *path)
{
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    g_autofree char *whole = wy_platform_long_path(valid);
    return g_utf8_to_utf16(whole, -1, NULL, NULL, NULL);
}

static bool fail(GError **error, const char *verb, const char *path)
{
    DWORD code = GetLastError();
    g_autofree char *reason = g_win32_error_message((int)code);
    bool misnamed = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
    return wy_fail(error, misnamed ? WY_ERROR_NOT_FOUND : WY_ERROR_FAILED, "cannot %s %s: %s", verb,
                   path, g_strchomp(reason));
}

HANDLE wy_win32_open(const char *path, DWORD creation)
{
    g_autofree wchar_t *wide = wide_path(path);
    return CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, NULL, creation,
                       FILE_ATTRIBUTE_NORMAL, NULL);
}

struct WyLock {
    HANDLE file;
};

static WyLock *lock_file(const char *path, DWORD flags, GError **error)
{
    g_autoptr(WyLock) lock = g_new(WyLock, 1);
    lock->file = wy_win32_open(path, OPEN_ALWAYS);
    if (lock->file != INVALID_HANDLE_VALUE &&
        LockFileEx(lock->file, flags, 0, 1, 0, &(OVERLAPPED){0}))
        return g_steal_pointer(&lock);
    if (GetLastError() == ERROR_LOCK_VIOLATION)
        wy_error_set(error, WY_ERROR_BUSY, "another process holds %s", path);
    else
        fail(error, "lock", path);
    return NULL;
}

WyLock *wy_lock_take(const char *path, bool wait, GError **error)
{
    return lock_file(path, LOCKFILE_EXCLUSIVE_LOCK | (wait ? 0 : LOCKFILE_FAIL_IMMEDIATELY), error);
}

WyLock *wy_lock_share(const char *path, GError **error)
{
    return lock_file(path, 0, error);
}

/* Closing alone frees the lock only when Windows gets round to it. */
void wy_lock_release(WyLock *lock)
{
    if (lock->file != INVALID_HANDLE_VALUE) {
        UnlockFileEx(lock->file, 0, 1, 0, &(OVERLAPPED){0});
        CloseHandle(lock->file);
    }
    g_free(lock);
}

static bool sync_file(const char *path, GError **error)
{
    HANDLE file = wy_win32_open(path, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return fail(error, "sync", path);
    bool synced = FlushFileBuffers(file) || fail(error, "sync", path);
    CloseHandle(file);
    return synced;
}

/* A virus scanner opens each new file for a moment, and an open file cannot be renamed. */
bool wy_file_commit(const char *from, const char *to, GError **error)
{
    g_autofree wchar_t *old = wide_path(from), *new = wide_path(to);
    if (!sync_file(from, error))
        return false;
    for (int tries = 1; !MoveFileExW(old, new, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
         tries++) {
        DWORD code = GetLastError();
        if (tries == RENAME_TRIES ||
            (code != ERROR_SHARING_VIOLATION && code != ERROR_ACCESS_DENIED))
            return fail(error, "write", to);
        Sleep(RENAME_PAUSE_MS);
    }
    return true;
}

bool wy_file_link(const char *existing, const char *name, GError **error)
{
    g_autofree wchar_t *old = wide_path(existing), *new = wide_path(name);
    DeleteFileW(new);
    return CreateHardLinkW(new, old, NULL) || fail(error, "link", name);
}

bool wy_file_symlink(const char *target, const char *name, GError **error)
{
    return wy_fail(error, WY_ERROR_FAILED, "cannot link %s: on Windows that takes a privilege",
                   name);
}

void wy_file_discard(const char *path, int64_t offset, int64_t size)
{
    FILE_ZERO_DATA_INFORMATION range = {{.QuadPart = offset}, {.QuadPart = offset + size}};
    DWORD unused;
    HANDLE file = wy_win32_open(path, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return;
    if (DeviceIoControl(file, FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &unused, NULL))
        DeviceIoControl(file, FSCTL_SET_ZERO_DATA, &range, sizeof range, NULL, 0, &unused, NULL);
    CloseHandle(file);
}
