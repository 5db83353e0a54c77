/*
 * S3 and compatible servers. libcurl signs the path and the query as they are written, so keys are
 * escaped here, in upper-case hex (a bare "+" would be read as a space), and parameters come
 * sorted.
 */
#include "../backend.h"

#include <string.h>

#define DEFAULT_REGION "us-east-1"
#define MAX_LISTING_PAGES 10000
#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static char *key_of(const WySync *sync, const char *path)
{
    return sync->target->prefix ? g_strconcat(sync->target->prefix, "/", path, NULL)
                                : g_strdup(path);
}

static char *url_of(const WySync *sync, const char *path)
{
    g_autofree char *key = key_of(sync, path);
    g_autofree char *escaped = g_uri_escape_string(key, "/", false);
    return g_strconcat(sync->place, "/", escaped, NULL);
}

/* With a file this is its PUT, and otherwise a GET unless it has a method. */
static WyHttpReply *send_request(WySync *sync, WyHttpRequest request, const WyPublishFile *file,
                                 GError **error)
{
    g_autoptr(GPtrArray) headers = wy_strings_new();
    wy_strings_addf(headers, "x-amz-content-sha256: %s", file ? file->sha256 : SHA256_OF_NOTHING);
    if (sync->session_token)
        wy_strings_addf(headers, "x-amz-security-token: %s", sync->session_token);
    if (file) {
        wy_strings_addf(headers, "Content-Type: %s", file->content_type);
        wy_strings_addf(headers, "Cache-Control: %s",
                        file->is_wheel ? "max-age=31536000,immutable" : "no-cache");
        request.upload = file->file;
    }
    request.method = file ? "PUT" : request.method ? request.method : "GET";
    request.headers = headers;
    request.user = sync->user;
    request.password = sync->secret;
    request.s3_region = sync->target->region ? sync->target->region : DEFAULT_REGION;
    return wy_sync_request(sync, request, error);
}

/* The channels are listed whole. The top is listed alone, as the bucket may hold much else. */
static char *locate(const WySync *sync, const WyPublishFile *file)
{
    return g_strndup(file->path, strchr(file->path, '/') ? strcspn(file->path, "/") + 1 : 0);
}

static void add_objects(const WySync *sync, WyListing *listing, const GPtrArray *xml)
{
    g_autofree char *root = key_of(sync, "");
    const char *key = NULL;
    gint64 size = -1;
    for (guint i = 0; i < xml->len; i += 2) {
        const char *name = xml->pdata[i], *text = xml->pdata[i + 1];
        if (g_str_equal(name, "Key")) {
            key = text;
        } else if (g_str_equal(name, "Size")) {
            g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &size, NULL);
        } else if (g_str_equal(name, "Contents")) {
            const char *path = key && g_str_has_prefix(key, root) ? key + strlen(root) : NULL;
            if (path && size >= 0)
                wy_listing_add(listing, path, url_of(sync, path), size);
            key = NULL;
            size = -1;
        }
    }
}

static bool list(WySync *sync, WyListing *listing, GError **error)
{
    g_autofree char *key = key_of(sync, listing->name);
    g_autofree char *prefix = g_uri_escape_string(key, NULL, false);
    g_autofree char *resume = g_strdup("");
    for (int page = 0; page < MAX_LISTING_PAGES; page++) {
        g_autofree char *url =
            g_strconcat(sync->place, "/?", resume, *listing->name ? "" : "delimiter=%2F&",
                        "list-type=2&prefix=", prefix, NULL);
        g_autoptr(WyHttpReply) reply = send_request(sync, (WyHttpRequest){.url = url}, NULL, error);
        if (!wy_sync_check_reply(reply, "list the bucket", "", error))
            return false;
        g_autoptr(GPtrArray) xml = wy_xml_elements(reply->body);
        if (!wy_xml_text(xml, "ListBucketResult"))
            return wy_fail(error, WY_ERROR_INPUT,
                           "%s is not a bucket; give the bucket's own URL, and any path in it as "
                           "\"prefix\"",
                           sync->place);
        add_objects(sync, listing, xml);

        const char *token = wy_xml_text(xml, "NextContinuationToken");
        if (!token || !*token)
            return true;
        g_autofree char *escaped = g_uri_escape_string(token, NULL, false);
        wy_setf(&resume, "continuation-token=%s&", escaped);
    }
    return wy_fail(error, WY_ERROR_FAILED, "the bucket's listing does not end");
}

/* Not every server checks a body against its hash, so only reading it back proves anything. */
static char *read_back(WySync *sync, const WyCopy *copy, GError **error)
{
    return wy_sync_digest(
        send_request(sync, (WyHttpRequest){.url = copy->handle, .digest = true}, NULL, error),
        error);
}

static bool send(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error)
{
    g_autofree char *url = url_of(sync, file->path);
    g_autoptr(WyHttpReply) reply = send_request(sync, (WyHttpRequest){.url = url}, file, error);
    if (!wy_sync_check_reply(reply, "store a file", "413", error))
        return false;
    wy_listing_add(listing, file->path, g_steal_pointer(&url), file->size);
    return true;
}

static bool delete_file(WySync *sync, const WyCopy *copy, GError **error)
{
    g_autoptr(WyHttpReply) reply =
        send_request(sync, (WyHttpRequest){"DELETE", copy->handle}, NULL, error);
    return wy_sync_check_reply(reply, "remove a file", "", error);
}

const WyPublishBackend wy_s3_backend = {
    .kind = "s3",
    .place = offsetof(WyPublishTarget, s3),
    .needs = "user secret",
    .takes = "session_token region prefix slash_pages url wheels_at overwrite site",
    .is_site = true,
    .max_bytes = 5 * WY_GIB,
    .locate = locate,
    .list = list,
    .read_back = read_back,
    .send = send,
    .delete = delete_file,
};
