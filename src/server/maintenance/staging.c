/* A copy holds its folder's lock while it runs, so a folder whose lock is free was abandoned. */
#include "staging.h"

#include "wheelyard/server/db/state_folder.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <unistd.h>

struct WyStaging {
    char *destination, *folder;
    bool inside;
    WyLock *lock;
};

static WyLock *lock_folder(const char *folder, bool wait, GError **error)
{
    g_autofree char *path = wy_path(folder, WY_STATE_FILES_LOCK);
    return wy_lock_take(path, wait, error);
}

static bool has(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_file_exists(path);
}

/* Clearing up. */

static bool is_staging_folder(const char *path)
{
    if (!wy_matches("\\.partial-[0-9a-f]{8}\\z", path) || !wy_file_is_folder(path) ||
        g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return false;
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names)
        if (!wy_state_is_own(name))
            return false;
    return true;
}

/* The blobs move first and the database last, which tells a move that stopped half way. */
static void undo_move(const char *staging, const char *destination)
{
    if (has(staging, WY_BLOBS_FOLDER) || !has(staging, WY_STATE_DATABASE) ||
        !has(destination, WY_BLOBS_FOLDER) || has(destination, WY_STATE_DATABASE))
        return;
    g_autoptr(GPtrArray) names = wy_folder_list(destination);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(destination, name);
        if (wy_state_is_own(name))
            wy_tree_remove(path);
    }
}

static void clear_abandoned(const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        g_autoptr(WyLock) lock = is_staging_folder(path) ? lock_folder(path, false, NULL) : NULL;
        if (lock && *name == '.')
            undo_move(path, folder);
        if (lock)
            wy_tree_remove(path);
    }
}

/* Opening. */

static bool is_empty_or_absent(const char *path)
{
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    if (!wy_file_is_folder(path))
        return !g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    return names->len == (wy_strings_has(names, WY_LOST_AND_FOUND) ? 1 : 0);
}

/* Until it is locked, another copy may take the new folder for abandoned, and remove it. */
static bool make_folder(WyStaging *staging, GError **error)
{
    for (;;) {
        wy_setf(&staging->folder, "%s%s.partial-%08x", staging->destination,
                staging->inside ? "/" : "", g_random_int());
        if (g_mkdir(staging->folder, 0700) != 0) {
            g_clear_pointer(&staging->folder, g_free);
            return wy_fail_errno(error, "write to", staging->destination);
        }
        staging->lock = lock_folder(staging->folder, true, error);
        if (wy_file_exists(staging->folder))
            return staging->lock;
        g_clear_pointer(&staging->lock, wy_lock_release);
        g_clear_error(error);
    }
}

WyStaging *wy_staging_open(const char *destination, GError **error)
{
    g_autoptr(WyStaging) staging = g_new0(WyStaging, 1);
    staging->destination = g_canonicalize_filename(destination, NULL);
    staging->inside = wy_file_is_folder(staging->destination);
    g_autofree char *parent = g_path_get_dirname(staging->destination);
    clear_abandoned(parent);
    clear_abandoned(staging->destination);
    if (!is_empty_or_absent(staging->destination))
        return wy_fail_null(error, WY_ERROR_INPUT, "%s is in the way; name a new or empty folder",
                            destination);
    if (staging->inside)
        wy_state_protect(staging->destination);
    bool made = wy_folder_make(parent, error) && make_folder(staging, error);
    return made ? g_steal_pointer(&staging) : NULL;
}

const char *wy_staging_folder(const WyStaging *staging)
{
    return staging->folder;
}

/* Committing. */

/* From the leaves up, so that the new owner can change nothing on the way. */
static bool change_owner(const char *folder, const GStatBuf *owner, GError **error)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (!change_owner(path, owner, error))
            return false;
        if (lchown(path, owner->st_uid, owner->st_gid) != 0)
            return wy_fail_errno(error, "set the owner of", path);
    }
    return true;
}

static bool move(const WyStaging *staging, const char *name, GError **error)
{
    g_autofree char *from = wy_path(staging->folder, name);
    g_autofree char *to = wy_path(staging->destination, name);
    return !wy_file_exists(from) || wy_file_commit(from, to, error);
}

bool wy_staging_commit(WyStaging *staging, GError **error)
{
    if (!staging->inside)
        return wy_file_commit(staging->folder, staging->destination, error);

    GStatBuf owner;
    bool for_another = geteuid() == 0 && g_stat(staging->destination, &owner) == 0 && owner.st_uid;
    if ((for_another && !change_owner(staging->folder, &owner, error)) ||
        !move(staging, WY_BLOBS_FOLDER, error))
        return false;
    g_autoptr(GPtrArray) names = wy_folder_list(staging->folder);
    WY_EACH (const char, name, names)
        if (!g_str_equal(name, WY_STATE_DATABASE) && !g_str_equal(name, WY_STATE_FILES_LOCK) &&
            !move(staging, name, error))
            return false;
    return move(staging, WY_STATE_DATABASE, error) && move(staging, WY_STATE_FILES_LOCK, error);
}

void wy_staging_free(WyStaging *staging)
{
    if (staging->folder && staging->inside)
        undo_move(staging->folder, staging->destination);
    if (staging->folder)
        wy_tree_remove(staging->folder);
    g_clear_pointer(&staging->lock, wy_lock_release);
    g_free(staging->destination);
    g_free(staging->folder);
    g_free(staging);
}
