#include "wheelyard/util/os/system.h"

#include "../platform.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

const WyArchiveRules wy_platform_archives = {
    .bad_names = "^/|(^|/)\\.\\.(/|$)",
    .complaint = "leaves its folder",
    .links = true,
};

char *wy_platform_long_path(const char *path)
{
    return g_strdup(path);
}

struct WyLock {
    int fd;
};

static WyLock *lock_file(const char *path, int operation, GError **error)
{
    g_autoptr(WyLock) lock = g_new(WyLock, 1);
    lock->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->fd >= 0 && flock(lock->fd, operation) == 0)
        return g_steal_pointer(&lock);
    if (errno == EWOULDBLOCK)
        wy_error_set(error, WY_ERROR_BUSY, "another process holds %s", path);
    else
        wy_error_set_errno(error, "lock", path);
    return NULL;
}

WyLock *wy_lock_take(const char *path, bool wait, GError **error)
{
    return lock_file(path, LOCK_EX | (wait ? 0 : LOCK_NB), error);
}

WyLock *wy_lock_share(const char *path, GError **error)
{
    return lock_file(path, LOCK_SH, error);
}

void wy_lock_release(WyLock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock);
}

static bool sync_path(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || wy_fail_errno(error, "sync", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

static bool sync_parent(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return sync_path(folder, error);
}

bool wy_file_commit(const char *from, const char *to, GError **error)
{
    return sync_path(from, error) && (rename(from, to) == 0 || wy_fail_errno(error, "write", to)) &&
           sync_parent(to, error);
}

bool wy_file_link(const char *existing, const char *name, GError **error)
{
    unlink(name);
    return (link(existing, name) == 0 || wy_fail_errno(error, "link", name)) &&
           sync_parent(name, error);
}

bool wy_file_symlink(const char *target, const char *name, GError **error)
{
    unlink(name);
    return symlink(target, name) == 0 || wy_fail_errno(error, "link", name);
}

void wy_file_discard(const char *path, int64_t offset, int64_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
    close(fd);
}
