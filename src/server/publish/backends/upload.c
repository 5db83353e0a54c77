/*
 * pypiserver and devpi, through the API that twine uses. A listing is a project's page, which the
 * server writes itself. Neither knows of yanks, so a yanked wheel is removed.
 */
#include "../backend.h"

#include "wheelyard/build/source/registry.h"

#include <string.h>

static WyHttpReply *send_request(WySync *sync, WyHttpRequest request, GError **error)
{
    request.user = sync->user;
    request.password = sync->secret;
    return wy_sync_request(sync, request, error);
}

static char *locate(const WySync *sync, const WyPublishFile *file)
{
    g_autofree char *index = wy_publish_expand(sync->place, file->wheel);
    return g_strconcat(index, sync->target->devpi ? "/+simple/" : "/simple/", file->wheel->project,
                       "/", NULL);
}

/* devpi's page also has the files of the index's bases, which are not ours to count or remove. */
static void add_link(const WySync *sync, WyListing *listing, const char *href)
{
    g_autofree char *url = g_uri_resolve_relative(
        listing->name, href, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    g_autofree char *index = wy_substitute("^\\w+://[^/]*", listing->upload_url, "");
    g_autofree char *own = g_strconcat(index, "+f/", NULL);
    if (!url || !wy_url_is_remote(url) || (sync->target->devpi && !strstr(url, own)))
        return;
    g_autoptr(WyRemoteFile) file = wy_remote_file_at(url);
    wy_listing_add(listing, file->filename, g_steal_pointer(&file->url), -1);
}

static bool list(WySync *sync, WyListing *listing, GError **error)
{
    wy_take(&listing->upload_url, wy_substitute("\\+?simple/[^/]+/$", listing->name, ""));
    g_hash_table_remove_all(listing->copies);
    /* pypiserver sends those who ask for a project that it lacks on to PyPI. We do not follow. */
    g_autoptr(WyHttpReply) page =
        send_request(sync, (WyHttpRequest){"GET", listing->name, .accept = "text/html"}, error);
    if (!page)
        return false;
    if (page->status == 404 || page->status == 302 || page->status == 303)
        return true;
    if (!wy_sync_check_reply(page, "read the project's page", "", error))
        return false;
    g_autoptr(GPtrArray) links = wy_capture_all("<a\\s[^<>]*?href=\"([^\"]+)\"", page->body->str);
    WY_EACH (const char, href, links)
        add_link(sync, listing, href);
    return true;
}

/* The server's own links may name another host, which is not shown the credentials. */
static WyHttpReply *request_file(WySync *sync, WyHttpRequest request, GError **error)
{
    g_autofree char *server = wy_capture("^(\\w+://[^/]+)", sync->place);
    g_autofree char *host = wy_capture("^(\\w+://[^/]+)", request.url);
    return wy_equal(server, host) ? send_request(sync, request, error)
                                  : wy_sync_request(sync, request, error);
}

static char *read_back(WySync *sync, const WyCopy *copy, GError **error)
{
    return wy_sync_digest(
        request_file(sync, (WyHttpRequest){.url = copy->handle, .digest = true}, error), error);
}

static bool send(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error)
{
    const WyWheel *wheel = file->wheel;
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(wheel->filename, error);
    if (!name)
        return false;
    /* clang-format off */
    g_autoptr(GPtrArray) form = wy_strings_of(
        ":action", "file_upload",
        "protocol_version", "1",
        "metadata_version", "2.1",
        "filetype", "bdist_wheel",
        "name", wheel->project,
        "version", name->version,
        "pyversion", name->python,
        "sha256_digest", wheel->sha256,
        "requires_python", wheel->requires_python ? wheel->requires_python : "",
        "content", wheel->filename);
    /* clang-format on */
    g_autoptr(WyHttpReply) reply = send_request(
        sync, (WyHttpRequest){"POST", listing->upload_url, .upload = file->file, .form = form},
        error);
    return wy_sync_check_reply(reply, "upload a wheel", "400 409 413", error) &&
           list(sync, listing, error);
}

static bool remove_from_devpi(WySync *sync, WyListing *listing, const char *filename,
                              GError **error)
{
    const WyCopy *copy = g_hash_table_lookup(listing->copies, filename);
    g_autoptr(WyHttpReply) reply = request_file(
        sync, (WyHttpRequest){"DELETE", copy->handle, .accept = "application/json"}, error);
    if (reply && strstr(reply->body->str, "non-volatile"))
        return wy_refuse(error, "it cannot be removed, as the index is not volatile");
    return wy_sync_check_reply(reply, "remove a wheel", "", error) && list(sync, listing, error);
}

static bool can_send_again(const WySync *sync, const char *filename)
{
    WY_EACH (const WyWheel, wheel, sync->wheels) {
        if (!g_str_equal(wheel->filename, filename))
            continue;
        g_autofree char *path = wy_site_path(wheel, "");
        const WyUploadRecord *record = g_hash_table_lookup(sync->uploads, path);
        return !record || !record->problem;
    }
    return false;
}

/* pypiserver removes only whole versions, so the other wheels of this one are then sent again. */
static bool remove_from_pypiserver(WySync *sync, WyListing *listing, const char *filename,
                                   GError **error)
{
    static const char version_of[] = "^.+?-(\\d[^-]*?)(-|\\.tar\\.|\\.zip$)";
    g_autofree char *version = wy_capture(version_of, filename);
    g_autoptr(GPtrArray) names = wy_map_keys(listing->copies);
    WY_EACH (const char, other, names) {
        g_autofree char *its_version = wy_capture(version_of, other);
        if (wy_equal(its_version, version) && !g_str_equal(other, filename) &&
            !can_send_again(sync, other))
            return wy_refuse(error, "removing it would also remove %s, which is not ours", other);
    }
    g_autofree char *project = wy_capture("([^/]+)/$", listing->name);
    g_autoptr(GPtrArray) form =
        wy_strings_of(":action", "remove_pkg", "name", project, "version", version);
    g_autoptr(WyHttpReply) reply =
        send_request(sync, (WyHttpRequest){"POST", listing->upload_url, .form = form}, error);
    sync->needs_another_pass = true;
    return wy_sync_check_reply(reply, "remove a wheel", "", error) && list(sync, listing, error);
}

const WyPublishBackend wy_pypiserver_backend = {
    .kind = "pypiserver",
    .place = offsetof(WyPublishTarget, pypiserver),
    .needs = "",
    .takes = "user secret",
    .wheels_only = true,
    .locate = locate,
    .list = list,
    .read_back = read_back,
    .send = send,
    .remove = remove_from_pypiserver,
};

const WyPublishBackend wy_devpi_backend = {
    .kind = "devpi",
    .place = offsetof(WyPublishTarget, devpi),
    .needs = "",
    .takes = "user secret",
    .wheels_only = true,
    .locate = locate,
    .list = list,
    .read_back = read_back,
    .send = send,
    .remove = remove_from_devpi,
};
