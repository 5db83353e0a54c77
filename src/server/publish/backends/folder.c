/* A folder for a web server. A file gets its name only when it is whole and on disk. */
#include "../backend.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>

static char *locate(const WySync *sync, const WyPublishFile *file)
{
    return g_strndup(file->path, (gsize)(wy_publish_file_name(file) - file->path));
}

static void add_copy(const WySync *sync, WyListing *listing, const char *path)
{
    char *file = wy_path(sync->place, path);
    wy_listing_add(listing, path, file, wy_file_size(file));
}

static bool list(WySync *sync, WyListing *listing, GError **error)
{
    g_autofree char *folder = wy_path(sync->place, listing->name);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = g_strconcat(listing->name, name, NULL);
        add_copy(sync, listing, path);
    }
    return true;
}

static char *read_back(WySync *sync, const WyCopy *copy, GError **error)
{
    return wy_hash_file(copy->handle, error);
}

/* It is a copy rather than a link, so that nothing done to the site can reach a blob. */
static bool send(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error)
{
    g_autofree char *folder = wy_path(sync->place, listing->name);
    g_autofree char *whole = wy_path(sync->place, file->path);
    g_autofree char *hidden = g_strconcat(".", wy_publish_file_name(file), ".part", NULL);
    g_autofree char *part = wy_path(folder, hidden);
    if (!wy_folder_make(folder, error) || !wy_file_copy(file->file, part, error) ||
        !wy_file_commit(part, whole, error)) {
        g_remove(part);
        return false;
    }
    add_copy(sync, listing, file->path);
    return true;
}

static bool delete_file(WySync *sync, const WyCopy *copy, GError **error)
{
    return g_remove(copy->handle) == 0 || wy_fail_errno(error, "remove", copy->handle);
}

const WyPublishBackend wy_folder_backend = {
    .kind = "folder",
    .place = offsetof(WyPublishTarget, folder),
    .needs = "",
    .takes = "url wheels_at overwrite site",
    .is_site = true,
    .locate = locate,
    .list = list,
    .read_back = read_back,
    .send = send,
    .delete = delete_file,
};
