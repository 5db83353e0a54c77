/* Pages of links: an index's project page in HTML or JSON, a find-links page, or a folder. */
#include "remote.h"

#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define ACCEPT "application/vnd.pypi.simple.v1+json, text/html;q=0.5, */*;q=0.1"

static const WyField wy_wheel_link_fields[] = {
    WY_FIELD(WyWheelLink, filename),     WY_FIELD(WyWheelLink, url),
    WY_FIELD(WyWheelLink, hash),         WY_FIELD(WyWheelLink, size),
    WY_FIELD(WyWheelLink, uploaded),     WY_FIELD(WyWheelLink, requires_python),
    WY_FIELD(WyWheelLink, has_metadata), {0},
};
WY_DEFINE_RECORD(WyWheelLink, wy_wheel_link);

WyWheelLink *wy_wheel_link_at(const char *url)
{
    WyWheelLink *link = wy_wheel_link_new();
    *link =
        (WyWheelLink){wy_url_filename(url), g_strndup(url, strcspn(url, "#")), wy_url_hash(url)};
    return link;
}

void wy_wheel_links_add(GPtrArray *links, WyWheelLink *link, const char *project)
{
    g_autoptr(WyWheelName) name = link ? wy_wheel_name_parse(link->filename, NULL) : NULL;
    if (name && (!project || g_str_equal(name->project, project)) && links->len < WY_MAX_LINKS)
        g_ptr_array_add(links, link);
    else
        wy_wheel_link_free(link);
}

typedef struct {
    GPtrArray *links;
    const char *base, *project;
    bool mirrored;
} Page;

static WyWheelLink *link_to(const Page *page, const char *href)
{
    const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    g_autofree char *url = href ? g_uri_resolve_relative(page->base, href, flags, NULL) : NULL;
    /* A page on the network has no business naming this machine's files. */
    if (!url || (wy_url_is_remote(page->base) && !wy_url_is_remote(url)))
        return NULL;
    if (page->mirrored)
        wy_take(&url, wy_mirror_url(url));
    return wy_wheel_link_at(url);
}

/* JSON. */

/* A file's hashes, as wy_url_hash() gives a fragment's. */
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

static bool is_set(const json_t *entry, const char *key)
{
    const json_t *value = json_object_get(entry, key);
    return value && !json_is_false(value) && !json_is_null(value);
}

static void add_json_file(const Page *page, const json_t *entry)
{
    WyWheelLink *link =
        is_set(entry, "yanked") ? NULL : link_to(page, wy_json_get_string(entry, "url"));
    if (!link)
        return;
    char *hash = promised_hash(json_object_get(entry, "hashes"));
    if (hash)
        wy_take(&link->hash, hash);
    link->size = wy_json_get_int(entry, "size");
    link->uploaded = g_strdup(wy_json_get_string(entry, "upload-time"));
    link->requires_python = g_strdup(wy_json_get_string(entry, "requires-python"));
    link->has_metadata = is_set(entry, "core-metadata") || is_set(entry, "dist-info-metadata");
    wy_wheel_links_add(page->links, link, page->project);
}

/* HTML. */

static char *attribute(const char *anchor, const char *name)
{
    static const char *const entities[][2] = {
        {"&#(43|x2b);", "+"}, {"&(lt|#60|#x3c);", "<"}, {"&(gt|#62|#x3e);", ">"}, {"&amp;", "&"}};
    g_autofree char *pattern =
        g_strdup_printf("(?i)(?<![\\w-])%s\\s*=\\s*(?|\"([^\"]*)\"|'([^']*)'|(\\S+))", name);
    char *value = wy_capture(pattern, anchor);
    for (size_t i = 0; value && strchr(value, '&') && i < G_N_ELEMENTS(entities); i++) {
        g_autofree char *entity = g_strconcat("(?i)", entities[i][0], NULL);
        wy_take(&value, wy_substitute(entity, value, entities[i][1]));
    }
    return value;
}

static void add_anchor(const Page *page, const char *anchor)
{
    g_autofree char *href = attribute(anchor, "href");
    WyWheelLink *link = strstr(anchor, "data-yanked") ? NULL : link_to(page, href);
    if (!link)
        return;
    g_autofree char *metadata = attribute(anchor, "data-(?:core|dist-info)-metadata");
    link->requires_python = attribute(anchor, "data-requires-python");
    link->has_metadata = metadata && !g_str_equal(metadata, "false");
    wy_wheel_links_add(page->links, link, page->project);
}

void wy_wheel_links_add_page(GPtrArray *links, const WyHttpReply *reply, const char *project,
                             bool mirrored)
{
    /* A link such as /whl/NAME starts at the root of the host, not at that of its mirror. */
    g_autofree char *base = mirrored ? wy_mirror_origin(reply->url) : g_strdup(reply->url);
    const Page page = {links, base, project, mirrored};
    g_autoptr(json_t) json = wy_json_parse(reply->body->str, reply->body->len, NULL);
    const json_t *files = json_object_get(json, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        add_json_file(&page, json_array_get(files, i));
    if (json)
        return;
    g_autoptr(GPtrArray) anchors =
        wy_capture_all("(?i)<a\\s((?:\"[^\"]*+\"|'[^']*+'|[^<>])*+)>", reply->body->str);
    WY_EACH (const char, anchor, anchors)
        add_anchor(&page, anchor);
}

/* Fetching. */

char *wy_index_page_url(const char *index, const char *project)
{
    g_autofree char *root = wy_substitute("/?(\\?.*)?$", index, "");
    return g_strconcat(root, "/", project, "/", index + strcspn(index, "?"), NULL);
}

static void add_folder(GPtrArray *links, const char *folder, const char *project)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        g_autofree char *url = g_filename_to_uri(path, NULL, NULL);
        wy_wheel_links_add(links, url ? wy_wheel_link_at(url) : NULL, project);
    }
}

/* A wheel's own URL, and a folder here, need no request. */
static bool list_directly(WyListing *listing, const char *url, const char *project)
{
    g_autoptr(WyWheelLink) link = wy_wheel_link_at(url);
    g_autofree char *path = g_filename_from_uri(link->url, NULL, NULL);
    bool is_wheel = g_str_has_suffix(link->filename, ".whl");
    if (!is_wheel && (!path || (wy_file_exists(path) && !wy_file_is_folder(path))))
        return false;
    g_ptr_array_set_size(listing->links, 0);
    if (is_wheel)
        wy_wheel_links_add(listing->links, g_steal_pointer(&link), project);
    else
        add_folder(listing->links, path, project);
    listing->found = listing->links->len > 0;
    return true;
}

bool wy_page_update(WyListing *listing, const char *url, const char *project, bool is_public,
                    GError **error)
{
    g_autofree char *asked = is_public ? wy_mirror_url(url) : g_strdup(url);
    g_autofree char *folder = g_filename_from_uri(asked, NULL, NULL);
    g_autofree char *page = folder ? wy_path(folder, "index.html") : NULL;
    if (page && wy_file_exists(page))
        wy_take(&asked, g_filename_to_uri(page, NULL, NULL));
    if (list_directly(listing, asked, project))
        return true;
    g_autoptr(WyHttpReply) reply =
        wy_remote_get((WyHttpRequest){.url = asked, .accept = ACCEPT}, listing->etag, error);
    if (!reply || reply->status == 304)
        return reply;

    /* A public bucket answers 403 for a page that it lacks. */
    bool is_absent = reply->status == 404 || (is_public && reply->status == 403);
    if (reply->status != 200 && !is_absent) {
        wy_remote_refused(reply, error);
        return false;
    }
    g_ptr_array_set_size(listing->links, 0);
    listing->found = !is_absent;
    wy_set(&listing->etag, is_absent ? NULL : g_hash_table_lookup(reply->headers, "etag"));
    if (!is_absent)
        wy_wheel_links_add_page(listing->links, reply, project, is_public);
    return true;
}

static GPtrArray *read_page(const char *url, const char *project, GError **error)
{
    g_autoptr(WyHttpReply) reply =
        wy_remote_get((WyHttpRequest){.url = url, .accept = ACCEPT}, NULL, error);
    if (reply && reply->status != 200)
        wy_remote_refused(reply, error);
    if (!reply || reply->status != 200)
        return NULL;
    GPtrArray *links = wy_record_list(&wy_wheel_link_type);
    wy_wheel_links_add_page(links, reply, project, false);
    return links;
}

GPtrArray *wy_wheel_links_read(const char *url, const char *project, GError **error)
{
    g_autofree char *normal = project ? wy_project_normalise(project) : NULL;
    /* An index's root can be huge, so its project page is tried first. */
    g_autofree char *below = normal ? wy_index_page_url(url, normal) : NULL;
    g_autoptr(GPtrArray) links = below ? read_page(below, normal, NULL) : NULL;
    return links && links->len ? g_steal_pointer(&links) : read_page(url, normal, error);
}
