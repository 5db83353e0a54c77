/* The database comes first. Every blob that it names was there before it (I3), and stays so. */
#include "wheelyard/store/upkeep.h"

#include "db.h"
#include "wheelyard/base/file.h"
#include "wheelyard/base/hash.h"
#include "wheelyard/os/tree.h"

#include <glib/gstdio.h>

WyLock *wy_store_lock_files(const char *folder, bool wait, GError **error)
{
    g_autofree char *path = wy_path(folder, "files.lock");
    return wy_lock_take(path, wait, error);
}

/* Through the scratch folder, so that a file is whole and synced before it has its name. */
static bool copy_file(const WyStore *copy, const char *from, const char *to, const char *sha256,
                      GError **error)
{
    g_autofree char *scratch = wy_store_scratch_path(copy);
    g_autofree char *folder = g_path_get_dirname(to);
    GStatBuf status = {0};
    if (!wy_file_copy(from, scratch, error))
        return false;
    g_stat(from, &status);
    g_chmod(scratch, status.st_mode);
    if (!sha256)
        return wy_folder_make(folder, error) && wy_file_commit(scratch, to, error);
    return wy_store_admit_blob(copy, scratch, sha256, NULL) ||
           wy_fail(error, WY_ERROR_FAILED, "%s is damaged, or cannot be copied", from);
}

static bool copy_blobs(const char *from, WyStore *copy, GError **error)
{
    g_autoptr(GPtrArray) needed = wy_db_strings(copy, "blob_users", NULL);
    WY_EACH (const char, sha256, needed) {
        g_autofree char *source = wy_path(from, WY_STATE_BLOBS, sha256);
        g_autofree char *blob = wy_store_blob_path(copy, sha256);
        /* A reused cell's raw wheel may have expired with the release that made it. */
        if (wy_file_exists(source) && !copy_file(copy, source, blob, sha256, error))
            return false;
    }
    for (sqlite3_stmt *row = wy_db_start(copy, "published_files", NULL); wy_db_step(copy, row);) {
        g_autofree char *path =
            wy_path(copy->folder, WY_STATE_WHEELS, (const char *)sqlite3_column_text(row, 0));
        wy_store_link_blob(copy, (const char *)sqlite3_column_text(row, 1), path);
    }
    return wy_store_check(copy, error);
}

static bool copy_the_rest(const char *from, const WyStore *copy, GError **error)
{
    g_autofree char *profiles = wy_path(from, WY_STATE_PROFILES);
    g_autoptr(GPtrArray) books = wy_folder_list(profiles);
    g_autoptr(GPtrArray) names = wy_strings_of(WY_STATE_TOKEN, WY_STATE_IDENTITY, WY_STATE_CONFIG);
    WY_EACH (const char, book, books)
        g_ptr_array_add(names, wy_path(WY_STATE_PROFILES, book));
    WY_EACH (const char, name, names) {
        g_autofree char *source = wy_path(from, name);
        g_autofree char *target = wy_path(copy->folder, name);
        if (g_file_test(source, G_FILE_TEST_IS_REGULAR) &&
            !copy_file(copy, source, target, NULL, error))
            return false;
    }
    return true;
}

static bool fill(const char *from, const char *folder, GError **error)
{
    g_autofree char *database = wy_path(folder, WY_STATE_DATABASE);
    g_autoptr(WyStore) original = wy_store_open(from, WY_STORE_COPY, error);
    if (!original || !wy_folder_make(folder, error))
        return false;
    /* There is none to be had on a read-only disk, and no gc either. */
    G_GNUC_UNUSED g_autoptr(WyLock) lock = wy_store_lock_files(from, true, NULL);
    wy_db_run(original, "copy_database", json_pack("{so}", "path", wy_json_string(database)));
    g_autoptr(WyStore) copy =
        wy_store_check(original, error) ? wy_store_open(folder, WY_STORE_WRITE, error) : NULL;
    if (!copy)
        return false;

    /* The original goes on to use the next numbers, and its workers must not report them here. */
    wy_db_run(copy, "become_another_farm", NULL);
    /* With a write-ahead log it could not be read from a read-only disk. A writer starts one. */
    wy_db_execute(copy, "PRAGMA journal_mode = DELETE");
    return copy_blobs(from, copy, error) && copy_the_rest(from, copy, error);
}

bool wy_store_copy(const char *from, const char *to, GError **error)
{
    g_autofree char *database = wy_path(from, WY_STATE_DATABASE);
    g_autofree char *target = g_canonicalize_filename(to, NULL);
    g_autofree char *partial = g_strdup_printf("%s.partial-%08x", target, g_random_int());
    g_autoptr(GPtrArray) contents = wy_folder_list(target);
    if (!wy_file_exists(database))
        return wy_fail(error, WY_ERROR_INPUT, "%s is not a state folder or a backup", from);
    if (contents->len || (wy_file_exists(target) && !wy_file_is_folder(target)))
        return wy_fail(error, WY_ERROR_INPUT, "%s is in the way; name a new or empty folder", to);
    bool done = fill(from, partial, error) && wy_file_commit(partial, target, error);
    wy_tree_remove(partial);
    return done;
}
