#include "wheelyard/util/os/blobs.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>

char *wy_blob_path(const char *owner, const char *sha256)
{
    return wy_path(owner, WY_BLOBS_FOLDER, sha256);
}

bool wy_blob_exists(const char *owner, const char *sha256)
{
    g_autofree char *blob = wy_hash_is_valid(sha256) ? wy_blob_path(owner, sha256) : NULL;
    return blob && wy_file_exists(blob);
}

static bool commit(const char *owner, const char *path, const char *sha256, GError **error)
{
    g_autofree char *blob = wy_blob_path(owner, sha256);
    return wy_file_commit(path, blob, error);
}

char *wy_blob_add(const char *owner, const char *path, GError **error)
{
    g_autofree char *sha256 = wy_hash_file(path, error);
    return sha256 && commit(owner, path, sha256, error) ? g_steal_pointer(&sha256) : NULL;
}

bool wy_blob_admit(const char *owner, const char *path, const char *sha256, GError **error)
{
    g_autofree char *actual = wy_hash_file(path, error);
    bool admitted = actual &&
                    (g_str_equal(actual, sha256) ||
                     wy_fail(error, WY_ERROR_INPUT,
                             "an upload was damaged: its sha256 is %s, not %s", actual, sha256)) &&
                    commit(owner, path, sha256, error);
    g_remove(path);
    return admitted;
}

bool wy_blob_link(const char *owner, const char *sha256, const char *path, GError **error)
{
    g_autofree char *blob = wy_blob_path(owner, sha256);
    g_autofree char *folder = g_path_get_dirname(path);
    return wy_folder_make(folder, error) && wy_file_link(blob, path, error);
}
