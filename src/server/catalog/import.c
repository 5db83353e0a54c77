#include "wheelyard/server/catalog/import.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

static const WyField wy_import_fields[] = {
    WY_FIELD(WyImport, origin),
    WY_FIELD(WyImport, sha256),
    WY_FIELD(WyImport, size),
    WY_RECORD(WyImport, manifest, wy_manifest_type),
    WY_FIELD(WyImport, ruled_out),
    WY_RECORD(WyImport, test, wy_build_config_type),
    WY_FIELD(WyImport, metadata),
    WY_FIELD(WyImport, skip_load),
    {0},
};
WY_DEFINE_RECORD(WyImport, wy_import);

WyImport *wy_import_read(const char *path, const char *filename, const char *origin, GError **error)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, error);
    g_autoptr(WyImport) import = wy_import_new();
    if (!name || !(import->manifest = wy_manifest_read(path, filename, error)) ||
        !(import->sha256 = wy_hash_file(path, error)))
        return NULL;
    wy_manifest_trim(import->manifest);
    import->origin = wy_url_without_user(origin);
    import->size = wy_file_size(path);
    g_autoptr(GPtrArray) keys = wy_catalog_ruled_out(import->manifest);
    wy_strings_extend(import->ruled_out, keys);
    return g_steal_pointer(&import);
}

/* A manifest from over the network is judged many times later, so it must come whole. */
static bool is_complete(const WyImport *import)
{
    const WyManifest *manifest = import->manifest;
    const WyBuildConfig *test = import->test;
    if (!manifest || !manifest->filename || !wy_hash_is_valid(import->sha256) || !import->origin ||
        !wy_matches("^(https?|file)://[^\\s#]+$", import->origin) ||
        !manifest->needs.os != !manifest->needs.arch ||
        (test && !(test->torch && test->cuda && test->python && test->os)))
        return false;
    WY_EACH (const WyBinary, binary, manifest->binaries) {
        if (!binary->path || !binary->machine)
            return false;
        WY_EACH (const WyImports, group, binary->import_groups)
            if (!group->library && (group->version || binary->format == WY_BINARY_PE))
                return false;
    }
    g_autofree char *id = test ? wy_build_config_id(test) : NULL;
    return !id || wy_matches("^torch\\d[\\w.]*-(cpu|cu\\d+)-py3\\.\\d+t?-[a-z0-9-]+$", id);
}

bool wy_import_add(WyStore *store, const WyImport *import, bool *is_new, int64_t *release,
                   GError **error)
{
    if (!is_complete(import))
        return wy_fail(error, WY_ERROR_INPUT,
                       "an import needs an origin, a sha256 and a whole manifest");
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(import->manifest->filename, error);
    if (!name)
        return false;

    g_autofree char *origin = wy_url_without_user(import->origin);
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_sha256(store, import->sha256);
    if ((*is_new = !wheel)) {
        wheel = wy_wheel_new();
        wy_wheel_set_name(wheel, name);
        wheel->filename = g_strdup(import->manifest->filename);
        wheel->sha256 = g_strdup(import->sha256);
        wheel->size = import->size;
        wheel->origin = g_strdup(origin);
        wy_store_add_wheel(store, wheel);
    }
    /* A name holds the version and the tags, and the catalog has one row for a hash. */
    if (!g_str_equal(wheel->filename, import->manifest->filename))
        return wy_fail(error, WY_ERROR_INPUT,
                       "the catalog already has these bytes as %s, and keeps one name for them",
                       wheel->filename);
    if (!wheel->origin)
        return true; /* it is one of our own */

    wy_set(&wheel->origin, origin);
    if (import->test && !wheel->metadata)
        wheel->metadata = g_strdup(import->metadata);
    g_ptr_array_set_size(wheel->ruled_out, 0);
    wy_strings_extend(wheel->ruled_out, import->ruled_out);
    wy_store_set_manifest(store, wheel, import->manifest);
    wy_store_save_wheel(store, wheel);
    return !import->test || (*release = wy_pipeline_test_import(store, wheel, import->test,
                                                                import->skip_load, error));
}

/* Pages. */

/* A JSON page's hashes, as wy_url_hash() gives a fragment's. */
static char *promised_hash(json_t *hashes)
{
    g_autoptr(GString) fragment = g_string_new("#");
    const char *name;
    json_t *digest;
    json_object_foreach (hashes, name, digest)
        if (json_is_string(digest))
            g_string_append_printf(fragment, "&%s=%s", name, json_string_value(digest));
    return wy_url_hash(fragment->str);
}

static void add_link(GPtrArray *files, const char *page, const char *href, json_t *hashes,
                     const char *project)
{
    g_autofree char *url =
        href ? g_uri_resolve_relative(page, href, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED,
                                      NULL)
             : NULL;
    /* A page on the network has no business naming this machine's files. */
    if (!url || (wy_url_is_remote(page) && !wy_url_is_remote(url)))
        return;
    g_autoptr(WyRemoteFile) file = wy_remote_file_at(url);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(file->filename, NULL);
    if (!name || (project && !g_str_equal(name->project, project)))
        return;
    char *hash = promised_hash(hashes);
    if (hash)
        wy_take(&file->sha256, hash);
    g_ptr_array_add(files, g_steal_pointer(&file));
}

static void read_json_page(GPtrArray *files, const WyHttpReply *page, const char *project)
{
    g_autoptr(json_t) json = wy_json_parse(page->body->str, page->body->len, NULL);
    const json_t *entries = json_object_get(json, "files");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i),
                     *yanked = json_object_get(entry, "yanked");
        if (!yanked || json_is_false(yanked))
            add_link(files, page->url, wy_json_get_string(entry, "url"),
                     json_object_get(entry, "hashes"), project);
    }
}

static void read_html_page(GPtrArray *files, const WyHttpReply *page, const char *project)
{
    g_autoptr(GPtrArray) anchors =
        wy_capture_all("(?i)<a\\s((?:\"[^\"]*+\"|'[^']*+'|[^<>])*+)>", page->body->str);
    WY_EACH (const char, anchor, anchors) {
        g_autofree char *raw =
            wy_capture("(?i)\\bhref\\s*=\\s*(?|\"([^\"]*)\"|'([^']*)'|(\\S+))", anchor);
        g_autofree char *plus = raw ? wy_substitute("(?i)&#(43|x2b);", raw, "+") : NULL;
        g_autofree char *href = plus ? wy_replace(plus, "&amp;", "&") : NULL;
        if (!strstr(anchor, "data-yanked"))
            add_link(files, page->url, href, NULL, project);
    }
}

static GPtrArray *read_page(const char *url, const char *project, GError **error)
{
    WyHttpRequest request = {
        .url = url, .accept = "application/vnd.pypi.simple.v1+json, text/html;q=0.5, */*;q=0.1"};
    g_autoptr(WyHttpReply) page = wy_http_send(&request, error);
    if (!page)
        return NULL;
    g_autofree char *shown = wy_url_public(url);
    if (page->status != 200)
        return wy_fail_null(error, page->status == 404 ? WY_ERROR_NOT_FOUND : WY_ERROR_FAILED,
                            "%s answers with status %ld", shown, page->status);
    GPtrArray *files = wy_record_list(&wy_remote_file_type);
    (strstr(page->content_type, "json") ? read_json_page : read_html_page)(files, page, project);
    return files;
}

GPtrArray *wy_import_links(const char *url, const char *project, GError **error)
{
    g_autofree char *normal = project ? wy_project_normalise(project) : NULL;
    /* An index's root can be huge, so its project page is tried first. */
    const char *query = url + strcspn(url, "?");
    g_autofree char *root = wy_substitute("/?(\\?.*)?$", url, "");
    g_autofree char *below = normal ? g_strconcat(root, "/", normal, "/", query, NULL) : NULL;
    g_autoptr(GPtrArray) files = below ? read_page(below, normal, NULL) : NULL;
    return files && files->len ? g_steal_pointer(&files) : read_page(url, normal, error);
}
