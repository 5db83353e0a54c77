/* GitHub Releases. A listing is the release with one tag, and a copy is one of its assets. */
#include "../backend.h"

#include <string.h>

#define DEFAULT_API "https://api.github.com"
#define DEFAULT_TAG "{project}-{version}-{cuda}-torch{torch}"
#define MAX_ASSETS 1000
#define MAX_LISTING_PAGES 1000
#define MAX_LABEL_CHARS 255

static WyHttpReply *send_request(WySync *sync, WyHttpRequest request, const char *content_type,
                                 GError **error)
{
    g_autoptr(GPtrArray) headers = wy_strings_of("X-GitHub-Api-Version: 2022-11-28");
    if (content_type)
        wy_strings_addf(headers, "Content-Type: %s", content_type);
    request.headers = headers;
    request.token = sync->secret;
    request.accept = request.digest ? "application/octet-stream" : "application/vnd.github+json";
    return wy_sync_request(sync, request, error);
}

/* Takes the body. */
static WyHttpReply *send_json(WySync *sync, const char *method, const char *url, json_t *body,
                              GError **error)
{
    g_autoptr(json_t) owned = body;
    g_autofree char *text = wy_json_text(owned);
    return send_request(sync, (WyHttpRequest){method, url, .json = text}, NULL, error);
}

static json_t *json_of(const WyHttpReply *reply, const char *what, const char *refusals,
                       GError **error)
{
    if (!reply || !wy_sync_check_reply(reply, what, refusals, error))
        return NULL;
    json_t *json = wy_json_parse(reply->body->str, reply->body->len, NULL);
    return json ? json
                : wy_fail_null(error, WY_ERROR_FAILED, "cannot %s: the reply is not JSON", what);
}

static char *releases_url(const WySync *sync, const char *more, const char *tag)
{
    g_autofree char *escaped = g_uri_escape_string(tag, NULL, false);
    return g_strconcat(sync->target->api ? sync->target->api : DEFAULT_API, "/repos/", sync->place,
                       "/releases", more, escaped, NULL);
}

static char *locate(const WySync *sync, const WyPublishFile *file)
{
    return wy_publish_expand(sync->target->tag ? sync->target->tag : DEFAULT_TAG, file->wheel);
}

/* Returns its name, or NULL if this is no asset. */
static const char *add_asset(WyListing *listing, const json_t *asset)
{
    const char *name = wy_json_get_string(asset, "name"), *url = wy_json_get_string(asset, "url");
    const char *digest = wy_json_get_string(asset, "digest");
    if (!name || !url || !wy_url_is_remote(url))
        return NULL;
    WyCopy *copy = wy_listing_add(listing, name, g_strdup(url), wy_json_get_int(asset, "size"));
    copy->url = g_strdup(wy_json_get_string(asset, "browser_download_url"));
    copy->label = g_strdup(wy_json_get_string(asset, "label"));
    copy->partial = !wy_equal(wy_json_get_string(asset, "state"), "uploaded");
    if (digest && !copy->partial)
        copy->sha256 = wy_capture("^sha256:([0-9a-f]{64})$", digest);
    return name;
}

static bool take_release(WyListing *listing, const json_t *release, GError **error)
{
    const char *upload = wy_json_get_string(release, "upload_url");
    listing->upload_url = upload ? wy_capture("^(https?://[^{]+)", upload) : NULL;
    return listing->upload_url ||
           wy_fail(error, WY_ERROR_FAILED, "the release %s has no upload_url", listing->name);
}

/* The assets that come with a release leave out those that broke off, so they are asked for. */
static bool list(WySync *sync, WyListing *listing, GError **error)
{
    g_autofree char *url = releases_url(sync, "/tags/", listing->name);
    g_autoptr(WyHttpReply) found = send_request(sync, (WyHttpRequest){.url = url}, NULL, error);
    if (found && found->status == 404)
        return true;
    g_autoptr(json_t) release = json_of(found, "find the release", "", error);
    if (!release || !take_release(listing, release, error))
        return false;

    g_autofree char *assets = g_strdup_printf("/%" G_GINT64_FORMAT "/assets?per_page=100",
                                              wy_json_get_int(release, "id"));
    wy_take(&url, releases_url(sync, assets, ""));
    for (int page = 0; page < MAX_LISTING_PAGES && url; page++) {
        g_autoptr(WyHttpReply) reply = send_request(sync, (WyHttpRequest){.url = url}, NULL, error);
        g_autoptr(json_t) some = json_of(reply, "list the release", "", error);
        if (!some)
            return false;
        for (size_t i = 0; i < json_array_size(some); i++)
            add_asset(listing, json_array_get(some, i));
        const char *links = g_hash_table_lookup(reply->headers, "link");
        wy_take(&url, links ? wy_capture("<(https?://[^>]+)>;\\s*rel=\"next\"", links) : NULL);
    }
    return !url || wy_fail(error, WY_ERROR_FAILED, "the release's listing does not end");
}

static char *read_back(WySync *sync, const WyCopy *copy, GError **error)
{
    return wy_sync_digest(
        send_request(sync, (WyHttpRequest){.url = copy->handle, .digest = true}, NULL, error),
        error);
}

static bool remove_asset(WySync *sync, WyListing *listing, const char *name, GError **error)
{
    const WyCopy *copy = g_hash_table_lookup(listing->copies, name);
    g_autoptr(WyHttpReply) reply =
        send_request(sync, (WyHttpRequest){"DELETE", copy->handle}, NULL, error);
    if (!(reply && reply->status == 404) &&
        !wy_sync_check_reply(reply, "delete an asset", "422", error))
        return false;
    return g_hash_table_remove(listing->copies, name);
}

/* The repository's own latest release stays the latest. */
static bool create_release(WySync *sync, WyListing *listing, GError **error)
{
    g_autofree char *url = releases_url(sync, "", "");
    g_autoptr(WyHttpReply) reply =
        send_json(sync, "POST", url,
                  json_pack("{ss ss ss}", "tag_name", listing->name, "name", listing->name,
                            "make_latest", "false"),
                  error);
    g_autoptr(json_t) release = json_of(reply, "create the release", "", error);
    return release && take_release(listing, release, error);
}

/*
 * A 502 may leave a partial asset, and "already_exists" means that the listing is stale. Both end
 * the sync, and the next one finds what is there.
 */
static bool send(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error)
{
    if (g_hash_table_size(listing->copies) >= MAX_ASSETS)
        return wy_refuse(error, "the release %s is full at %d assets; give the target a finer tag",
                         listing->name, MAX_ASSETS);
    if (!listing->upload_url && !create_release(sync, listing, error))
        return false;

    g_autofree char *name = g_uri_escape_string(wy_publish_file_name(file), NULL, false);
    g_autofree char *url = g_strconcat(listing->upload_url, "?name=", name, NULL);
    g_autoptr(WyHttpReply) reply = send_request(
        sync, (WyHttpRequest){"POST", url, .upload = file->file}, file->content_type, error);
    bool taken = reply && strstr(reply->body->str, "already_exists");
    g_autoptr(json_t) asset = json_of(reply, "upload an asset", taken ? "" : "413 422", error);
    const char *stored = asset ? add_asset(listing, asset) : NULL;
    if (!stored || g_str_equal(stored, wy_publish_file_name(file)))
        return asset;
    return remove_asset(sync, listing, stored, error) &&
           wy_refuse(error, "GitHub would rename it to %s", stored);
}

static bool label(WySync *sync, WyCopy *copy, const char *text, GError **error)
{
    const char *whole = text ? text : "";
    g_autofree char *cut =
        g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), MAX_LABEL_CHARS));
    if (wy_equal(copy->label, cut))
        return true;
    g_autoptr(WyHttpReply) reply =
        send_json(sync, "PATCH", copy->handle, json_pack("{ss}", "label", cut), error);
    wy_set(&copy->label, cut);
    return wy_sync_check_reply(reply, "label an asset", "", error);
}

const WyPublishBackend wy_github_backend = {
    .kind = "github",
    .place = offsetof(WyPublishTarget, github),
    .needs = "secret",
    .takes = "api tag writes_per_minute writes_per_hour",
    .max_bytes = 2 * WY_GIB,
    .writes_per_minute = 60,
    .writes_per_hour = 500,
    .locate = locate,
    .list = list,
    .read_back = read_back,
    .send = send,
    .remove = remove_asset,
    .label = label,
};
