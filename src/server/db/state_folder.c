#include "wheelyard/server/db/state_folder.h"

#include "wheelyard/compat/provenance/known_keys.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>

#define OTHERS (S_IRWXG | S_IRWXO)

static const char *const own_names[] = {
    WY_STATE_DATABASE,
    (WY_STATE_DATABASE "-journal"),
    (WY_STATE_DATABASE "-shm"),
    (WY_STATE_DATABASE "-wal"),
    WY_STATE_ADDRESS,
    WY_BLOBS_FOLDER,
    WY_STATE_CHECKSUMS,
    WY_STATE_COMPILES,
    WY_STATE_CONFIG,
    WY_STATE_FILES_LOCK,
    WY_STATE_IDENTITY,
    WY_KNOWN_KEYS_FOLDER,
    WY_STATE_LOCK,
    WY_STATE_MIRRORS,
    WY_STATE_POOLS,
    WY_STATE_PROFILES,
    WY_STATE_RESERVE,
    WY_STATE_SCRATCH,
    WY_STATE_SIGNING_KEY,
    WY_STATE_TOKEN,
    WY_STATE_TRASH,
    WY_STATE_WHEELS,
    NULL,
};

bool wy_state_is_own(const char *name)
{
    return g_strv_contains(own_names, name);
}

/* Who may read it. */

/* What a link leads to is somebody's own arrangement, and so is a folder such as /tmp. */
static bool protect_entry(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    GStatBuf status;
    return g_lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) && status.st_mode & OTHERS &&
           !(status.st_mode & S_ISVTX) && g_chmod(path, status.st_mode & ~(mode_t)OTHERS) == 0;
}

void wy_state_protect_entries(const char *folder)
{
    for (const char *const *name = own_names; *name; name++)
        if (!g_str_equal(*name, WY_STATE_WHEELS))
            protect_entry(folder, *name);
}

static bool is_shared(const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (!wy_state_is_own(name) && !g_str_equal(name, WY_LOST_AND_FOUND) &&
            wy_file_is_folder(path))
            return true;
    }
    return false;
}

bool wy_state_protect(const char *folder)
{
    if (!is_shared(folder))
        return protect_entry(folder, ".");
    g_autofree char *wheels = wy_path(folder, WY_STATE_WHEELS);
    g_mkdir(wheels, 0700);
    return protect_entry(folder, WY_STATE_WHEELS);
}

/* The space that it takes. */

int64_t wy_state_size_of(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    WyTreeSize size = wy_tree_size(path, NULL);
    return size.files + size.folders;
}

int64_t wy_state_size_of_the_rest(const char *folder)
{
    static const char *const left_out[] = {WY_BLOBS_FOLDER,  WY_STATE_COMPILES, WY_STATE_RESERVE,
                                           WY_STATE_SCRATCH, WY_STATE_TRASH,    NULL};
    int64_t size = 0;
    for (const char *const *name = own_names; *name; name++)
        size += g_strv_contains(left_out, *name) ? 0 : wy_state_size_of(folder, *name);
    return size;
}

int64_t wy_state_free_space(const char *folder)
{
    struct statvfs disk;
    bool known = statvfs(folder, &disk) == 0 && disk.f_blocks;
    return known ? (int64_t)(disk.f_bavail * disk.f_frsize) : G_MAXINT64;
}

bool wy_state_is_full(const char *folder)
{
    return wy_state_free_space(folder) < 2 * WY_RESERVE_BYTES;
}

int64_t wy_state_compile_cache_limit(const char *folder, int64_t max_size)
{
    int64_t room =
        wy_state_free_space(folder) / 2 + wy_state_size_of(folder, WY_STATE_COMPILES) / 2;
    return MIN(room, max_size ? max_size / 4 : WY_USUAL_COMPILE_CACHE_BYTES);
}

void wy_state_keep_reserve(const char *folder, int64_t margin)
{
    g_autofree char *path = wy_path(folder, WY_STATE_RESERVE);
    int64_t size = MAX(wy_file_size(path), 0), space = wy_state_free_space(folder) - margin;
    int64_t more = MIN(WY_RESERVE_BYTES - size, space);
    int file = more > 0 ? g_open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0)
        return;
    posix_fallocate(file, size, more);
    g_close(file, NULL);
}

void wy_state_release_reserve(const char *folder)
{
    g_autofree char *reserve = wy_path(folder, WY_STATE_RESERVE);
    g_autofree char *database = wy_path(folder, WY_STATE_DATABASE);
    if (wy_state_is_full(folder) && wy_file_exists(database))
        g_remove(reserve);
}

void wy_store_empty_trash(const WyStore *store)
{
    g_autofree char *trash = wy_path(store->folder, WY_STATE_TRASH);
    g_autoptr(GPtrArray) names = wy_folder_list(trash);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(trash, name);
        wy_tree_remove(path);
    }
}
