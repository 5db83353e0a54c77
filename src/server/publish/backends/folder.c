/* A folder for a web server. A file gets its name only when it is whole and on disk. */
#include "../backend.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>

static char *locate(const WySync *d, const WyPublishFile *file)
{
    return g_strndup(file->path, (gsize)(wy_publish_file_name(file) - file->path));
}

static void add_copy(const WySync *d, WyListing *listing, const char *path)
{
    char *file = wy_path(d->place, path);
    wy_listing_add(listing, path, file, wy_file_size(file));
}

static bool list(WySync *d, WyListing *listing, GError **error)
{
    g_autofree char *folder = wy_path(d->place, listing->name);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = g_strconcat(listing->name, name, NULL);
        add_copy(d, listing, path);
    }
    return true;
}

static char *read_back(WySync *d, const WyCopy *copy, GError **error)
{
    return wy_hash_file(copy->handle, error);
}

/* It is a copy rather than a link, so that nothing done to the site can reach a blob. */
static bool send(WySync *d, WyListing *listing, const WyPublishFile *parcel, GError **error)
{
    g_autofree char *folder = wy_path(d->place, listing->name);
    g_autofree char *file = wy_path(d->place, parcel->path);
    g_autofree char *hidden = g_strconcat(".", wy_publish_file_name(parcel), ".part", NULL);
    g_autofree char *part = wy_path(folder, hidden);
    if (!wy_folder_make(folder, error) || !wy_file_copy(parcel->file, part, error) ||
        !wy_file_commit(part, file, error)) {
        g_remove(part);
        return false;
    }
    add_copy(d, listing, parcel->path);
    return true;
}

const WyPublishBackend wy_folder_backend = {
    "folder",        offsetof(WyPublishTarget, folder),
    .needs = "",     .takes = "url wheels_at overwrite",
    .is_site = true, .locate = locate,
    .list = list,    .read_back = read_back,
    .send = send,
};
