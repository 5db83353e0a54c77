#include "reader.h"

#include "wheelyard/util/base/hash.h"

static char *shown_url(const WySiteFiles *files, const char *path)
{
    g_autofree char *site = wy_url_public(files->url);
    return g_strconcat(site, "/", path, NULL);
}

static GString *read_local(const char *file, GError **error)
{
    return wy_file_exists(file) ? wy_file_read(file, WY_MAX_PAGE_BYTES, error)
                                : wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s is missing", file);
}

/* Any status but success is WY_ERROR_NOT_FOUND, since a bucket says 403 for a missing file. */
static GString *fetch(WySiteFiles *files, const char *path, const GPtrArray *headers,
                      GError **error)
{
    g_autofree char *url = g_strconcat(files->url, "/", path, NULL);
    g_autofree char *file = g_filename_from_uri(url, NULL, NULL);
    if (file)
        return read_local(file, error);

    const WyHttpRequest request = {.url = url, .headers = headers, .session = files->session};
    g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
    if (!reply)
        return NULL;
    g_autofree char *shown = shown_url(files, path);
    if (reply->status != 200)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s gives status %ld", shown, reply->status);
    return g_string_new_len(reply->body->str, (gssize)reply->body->len);
}

WySiteRoot *wy_site_files_root(WySiteFiles *files, GError **error)
{
    g_autoptr(GPtrArray) headers = wy_strings_of("Cache-Control: no-cache");
    g_autoptr(GString) text = fetch(files, WY_SITE_ROOT_FILE, headers, error);
    if (!text)
        return NULL;

    /* A later format may change every other key. */
    g_autoptr(json_t) json = wy_json_parse(text->str, text->len, NULL);
    int64_t format = wy_json_get_int(json, "wheelyard_catalog");
    g_autofree char *shown = shown_url(files, WY_SITE_ROOT_FILE);
    if (format > WY_SITE_FORMAT)
        return wy_fail_null(error, WY_ERROR_FAILED,
                            "%s is a catalog of format %" G_GINT64_FORMAT
                            ", and this program reads format %d; upgrade wheelyard",
                            shown, format, WY_SITE_FORMAT);
    WySiteRoot *root = format > 0 ? wy_record_from_json(&wy_site_root_type, json, NULL) : NULL;
    return root ? root : wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s is not a catalog", shown);
}

GString *wy_site_files_bundle(WySiteFiles *files, const char *sha256, GError **error)
{
    g_autoptr(GPtrArray) headers = wy_strings_of("Cache-Control: no-cache");
    g_autofree char *path = wy_site_proofs_path(sha256);
    g_autoptr(GString) text = fetch(files, path, headers, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) list = wy_json_parse(text->str, text->len, NULL);
    const json_t *proof = json_object_get(list, sha256);
    if (!proof)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "the site has not signed %s", sha256);
    if (json_is_string(proof)) {
        g_autofree char *beside = g_uri_escape_string(json_string_value(proof), "/", false);
        return fetch(files, beside, headers, error);
    }
    g_autofree char *bundle = wy_json_text(proof);
    return g_string_new(bundle);
}

static void *fail(WySiteFiles *files, const char *problem)
{
    if (!files->failure)
        wy_error_set(&files->failure, WY_ERROR_FAILED,
                     "the site's catalog cannot be read: %s; if the site is being updated, try "
                     "again, and otherwise ask its owner to export it again",
                     problem);
    return NULL;
}

void *wy_site_files_reject(WySiteFiles *files, const char *sha256)
{
    g_autofree char *problem = g_strdup_printf("its file %s is malformed or too large", sha256);
    return fail(files, problem);
}

static bool spend(WySiteFiles *files, const GString *bytes)
{
    return (files->room -= (int64_t)bytes->len) >= 0 ||
           fail(files, "this query would take more of it than the limit");
}

GString *wy_site_files_bytes(WySiteFiles *files, const char *sha256, const char *suffix)
{
    if (files->failure || !wy_hash_is_valid(sha256))
        return fail(files, "it names a file by something other than a sha256");
    g_autofree char *path = g_strconcat(WY_SITE_FOLDER, sha256, suffix, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) bytes = fetch(files, path, NULL, &error);
    if (!bytes)
        return fail(files, error->message);

    /* Some servers answer with a page, and status 200, for a file that they lack. */
    g_autofree char *found = wy_hash_bytes(bytes->str, bytes->len);
    if (!g_str_equal(found, sha256)) {
        g_autofree char *shown = shown_url(files, path);
        g_autofree char *problem = g_strconcat(shown, " is missing or damaged", NULL);
        return fail(files, problem);
    }
    return spend(files, bytes) ? g_steal_pointer(&bytes) : NULL;
}

void *wy_site_files_record(WySiteFiles *files, const char *sha256, const WyRecordType *type)
{
    g_autoptr(GString) packed = wy_site_files_bytes(files, sha256, WY_SITE_PACKED_SUFFIX);
    if (!packed)
        return NULL;
    g_autoptr(GString) text = wy_site_unpack(packed);
    void *record = text && spend(files, text) ? wy_record_from_text(type, text->str, NULL) : NULL;
    return record ? record : wy_site_files_reject(files, sha256);
}
