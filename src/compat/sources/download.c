/*
 * In the cache's folder "downloads", SHA256/NAME.whl is a wheel. In "links", under the key of a
 * link, KEY holds the sha256 that the link gave, KEY.part an unfinished download, and KEY.metadata
 * its METADATA.
 */
#include "wheelyard/compat/sources/download.h"

#include "progress.h"
#include "remote.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#define TRIES 4

static const WyField wy_local_wheel_fields[] = {
    WY_FIELD(WyLocalWheel, path), WY_FIELD(WyLocalWheel, sha256), {0}};
WY_DEFINE_RECORD(WyLocalWheel, wy_local_wheel);

static WyLocalWheel *local_wheel(const char *path, const char *sha256)
{
    WyLocalWheel *wheel = wy_local_wheel_new();
    *wheel = (WyLocalWheel){g_strdup(path), g_strdup(sha256)};
    return wheel;
}

/* One name can mean several builds, and a rolling release replaces its files under their URLs. */
static char *link_path(const WyWheelLink *link, const char *suffix)
{
    g_autofree char *identity = link->hash
                                    ? g_strdup(link->hash)
                                    : g_strdup_printf("%s %" PRId64 " %s", link->url, link->size,
                                                      link->uploaded ? link->uploaded : "");
    g_autofree char *key = wy_hash_bytes(identity, strlen(identity));
    g_autofree char *folder = wy_system_cache_path("links");
    wy_folder_make(folder, NULL);
    return g_strconcat(folder, G_DIR_SEPARATOR_S, key, suffix, NULL);
}

static char *wheel_path(const WyWheelLink *link, const char *sha256)
{
    g_autofree char *folder = wy_system_cache_path("downloads");
    g_autofree char *name = g_path_get_basename(link->filename);
    return wy_path(folder, sha256, name);
}

static WyLocalWheel *find(const WyWheelLink *link, bool refresh)
{
    g_autofree char *record = link_path(link, "");
    bool is_promised = wy_hash_is_valid(link->hash);
    bool is_doubted = refresh && !link->hash && !link->uploaded;
    g_autoptr(GString) seen = is_promised || is_doubted ? NULL : wy_file_read(record, WY_KIB, NULL);
    const char *sha256 = is_promised ? link->hash : seen ? seen->str : NULL;
    g_autofree char *path = wy_hash_is_valid(sha256) ? wheel_path(link, sha256) : NULL;
    if (!path || !wy_file_exists(path))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    wy_file_touch(folder);
    return local_wheel(path, sha256);
}

static int compare_last_use(const void *a, const void *b)
{
    long x = wy_tree_lstat(a).st_mtim.tv_sec, y = wy_tree_lstat(b).st_mtim.tv_sec;
    return (x < y) - (x > y);
}

static int64_t size_of(const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    int64_t total = 0;
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        total += wy_file_size(path);
    }
    return total;
}

/* Keeps the wheels that were used last, and always the very last. */
static void prune(void)
{
    g_autofree char *root = wy_system_cache_path("downloads");
    g_autoptr(GPtrArray) names = wy_folder_list(root);
    g_autoptr(GPtrArray) folders = wy_strings_new();
    WY_EACH (const char, name, names)
        g_ptr_array_add(folders, wy_path(root, name));
    wy_list_sort(folders, compare_last_use);
    int64_t total = 0;
    WY_EACH (const char, folder, folders)
        if ((total += size_of(folder)) > WY_MAX_DOWNLOADS_BYTES && folder_index)
            wy_tree_remove(folder);
}

/* A transfer that breaks off is taken up again for as long as that gains bytes. */
static char *transfer(const WyWheelLink *link, WyDownloadOptions options, const char *part,
                      GError **error)
{
    WyTransfer shown = wy_transfer_begin(link->filename, link->size);
    const WyHttpRequest request = {.url = link->url,
                                   .token = options.token,
                                   .pin = options.pin,
                                   .resume = true,
                                   .progress = wy_transfer_show,
                                   .context = &shown};
    g_autoptr(GError) problem = NULL;
    char *sha256 = NULL;
    int64_t before = -1;
    for (int tries = 0; !sha256 && tries < TRIES; tries++) {
        int64_t size = MAX(wy_file_size(part), 0);
        if (size <= before)
            break;
        before = size;
        g_clear_error(&problem);
        sha256 = wy_http_save(&request, part, NULL, &problem);
    }
    wy_transfer_end(&shown);
    if (!sha256)
        g_propagate_error(error, g_steal_pointer(&problem));
    return sha256;
}

static WyLocalWheel *download(const WyWheelLink *link, WyDownloadOptions options, GError **error)
{
    g_autofree char *part = link_path(link, ".part");
    /* Nothing would show that the start of one file was joined to the end of another. */
    if (!link->hash && !link->uploaded)
        g_remove(part);
    g_autofree char *sha256 = transfer(link, options, part, error);
    if (!sha256)
        return NULL;
    if (!wy_http_verify(link->url, part, sha256, link->hash, error)) {
        g_remove(part);
        return NULL;
    }

    g_autofree char *path = wheel_path(link, sha256);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *record = link_path(link, "");
    if (!wy_folder_make(folder, error) || !wy_file_commit(part, path, error) ||
        !wy_file_write(record, sha256, -1, error))
        return NULL;
    prune();
    return local_wheel(path, sha256);
}

WyLocalWheel *wy_wheel_link_fetch(const WyWheelLink *link, WyDownloadOptions options,
                                  GError **error)
{
    g_autofree char *here = g_filename_from_uri(link->url, NULL, NULL);
    if (here) {
        g_autofree char *sha256 = wy_hash_file(here, error);
        return sha256 && wy_http_verify(link->url, here, sha256, link->hash, error)
                   ? local_wheel(here, sha256)
                   : NULL;
    }
    WyLocalWheel *wheel = find(link, options.refresh);
    if (wheel)
        return wheel;

    /* Another process may be downloading it. */
    g_autofree char *lock_path = link_path(link, ".lock");
    g_autoptr(WyLock) lock = wy_lock_take(lock_path, true, error);
    if (!lock)
        return NULL;
    wheel = find(link, options.refresh);
    return wheel ? wheel : download(link, options, error);
}

static GString *metadata_of(const WyWheelLink *link)
{
    g_autofree char *path = link_path(link, ".metadata");
    GString *cached = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    if (cached)
        return cached;
    g_autofree char *url = wy_substitute("^[^?]*\\K", link->url, ".metadata");
    g_autoptr(WyHttpReply) reply = wy_remote_get((WyHttpRequest){.url = url}, NULL, NULL);
    if (!reply || reply->status != 200)
        return NULL;
    g_autofree char *headers = wy_substitute("(?s)\r?\n\r?\n.*", reply->body->str, "\n");
    wy_file_write(path, headers, -1, NULL);
    return g_string_new(headers);
}

GPtrArray *wy_wheel_link_requirements(const WyWheelLink *link)
{
    g_autoptr(GString) metadata = link->has_metadata ? metadata_of(link) : NULL;
    return metadata ? wy_capture_all("(?mi)^Requires-Dist: *([^\r\n]+)", metadata->str) : NULL;
}
