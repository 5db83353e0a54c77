/* The pages of a static site, from the leaves up, so that no link leads nowhere (P1). */
#include "backend.h"

#include "wheelyard/server/catalog/simple.h"
#include "wheelyard/server/publish/coverage.h"
#include "wheelyard/server/web/picker.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

#define OWNER_FILE ".wheelyard"
#define COVERAGE_FILE "coverage.md"
#define PAGE "index.html"
#define PROJECT_DEPTH 3 /* below whl/: the two parts of a channel, and the project */
#define HTML "text/html; charset=utf-8"
#define TEXT "text/plain; charset=utf-8"

char *wy_site_path(const WyWheel *wheel, const char *suffix)
{
    return g_strconcat("whl/", wheel->channel, "/", wheel->project, "/", wheel->filename, suffix,
                       NULL);
}

char *wy_site_project_page(const char *channel, const char *project)
{
    return g_strconcat("whl/", channel, "/", project, "/" PAGE, NULL);
}

static void find_project_pages(GPtrArray *pages, const char *site, const char *folder, int depth)
{
    g_autofree char *place = wy_path(site, folder, depth ? NULL : PAGE);
    g_autoptr(GString) page = depth ? NULL : wy_file_read(place, WY_MAX_PAGE_BYTES, NULL);
    if (page && strstr(page->str, "#sha256="))
        g_ptr_array_add(pages, g_strconcat(folder, PAGE, NULL));
    g_autoptr(GPtrArray) names = wy_folder_list(place);
    WY_EACH (const char, name, names) {
        g_autofree char *below = g_strconcat(folder, name, "/", NULL);
        find_project_pages(pages, site, below, depth - 1);
    }
}

GPtrArray *wy_site_project_pages(const char *folder)
{
    GPtrArray *pages = wy_strings_new();
    find_project_pages(pages, folder, "whl/", PROJECT_DEPTH);
    return pages;
}

char *wy_site_url(const WyPublishTarget *target, const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    return target->url ? g_strconcat(target->url, "/", escaped, NULL) : g_steal_pointer(&escaped);
}

static bool put(WySync *d, const char *path, const char *content_type, const char *text,
                GError **error)
{
    g_autofree char *sha256 = wy_hash_bytes(text, strlen(text));
    const WyPublishFile file = {path, content_type, sha256, (int64_t)strlen(text), .text = text};
    return wy_store_check(d->store, error) && wy_publish_file_send(d, &file, error);
}

static bool check_owner(WySync *d, const char *mark, GError **error)
{
    static const char *const pages[] = {WY_PICKER_FILE, COVERAGE_FILE, ("whl/" PAGE)};
    g_autofree char *sha256 = wy_hash_bytes(mark, strlen(mark));
    const WyCopy *found = NULL;
    if (!wy_publish_file_find(d, &(WyPublishFile){OWNER_FILE}, &found, error))
        return false;
    if (found && wy_equal(found->sha256, sha256))
        return true;

    const char *theirs = found ? "another farm's pages" : NULL;
    for (size_t i = 0; !theirs && i < G_N_ELEMENTS(pages); i++) {
        if (!wy_publish_file_find(d, &(WyPublishFile){pages[i]}, &found, error))
            return false;
        /* Some ways of copying a site leave out hidden files. */
        theirs = found && !g_hash_table_contains(d->receipts, pages[i]) ? pages[i] : NULL;
    }
    return !theirs ||
           wy_fail(error, WY_ERROR_INPUT,
                   "%s holds %s, which would be lost; choose another place, or give %s", d->place,
                   theirs, d->target->name ? "\"overwrite: true\"" : "--overwrite");
}

bool wy_site_claim(WySync *d, GError **error)
{
    g_autofree char *farm = wy_store_farm(d->store);
    g_autofree char *mark =
        g_strconcat("These pages are written by the wheelyard farm ", farm, "\n", NULL);
    return (d->target->overwrite || check_owner(d, mark, error)) &&
           put(d, OWNER_FILE, TEXT, mark, error);
}

/* Takes the page. A bucket that is no web site finds it only under the folder's own key. */
static bool put_page(WySync *d, const char *folder, GString *page, GError **error)
{
    g_autoptr(GString) owned = page;
    g_autofree char *path = g_strconcat(folder, PAGE, NULL);
    return put(d, path, HTML, owned->str, error) &&
           (!d->target->slash_pages || put(d, folder, HTML, owned->str, error));
}

/* A tree maps each folder, which ends in a slash, to a list of what it holds. */
static GHashTable *tree_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *branch(GHashTable *tree, const char *folder, GDestroyNotify free_item)
{
    if (!g_hash_table_contains(tree, folder))
        g_hash_table_insert(tree, g_strdup(folder), g_ptr_array_new_with_free_func(free_item));
    return g_hash_table_lookup(tree, folder);
}

/* A page that was written once is kept true, even if that leaves it empty. */
static bool put_project_pages(WySync *d, const GPtrArray *wheels, GHashTable *elsewhere,
                              GError **error)
{
    g_autoptr(GHashTable) tree = tree_new();
    g_autoptr(GPtrArray) written = wy_map_keys(d->receipts);
    if (!d->target->overwrite)
        wy_strings_extend(written, d->pages);
    WY_EACH (const char, path, written) {
        g_autofree char *folder = wy_capture("^(whl/(?:[^/]+/){3})" PAGE "$", path);
        if (folder)
            branch(tree, folder, NULL);
    }
    WY_EACH (WyWheel, wheel, wheels) {
        g_autofree char *folder =
            g_strconcat("whl/", wheel->channel, "/", wheel->project, "/", NULL);
        g_ptr_array_add(branch(tree, folder, NULL), wheel);
    }
    g_autoptr(GPtrArray) folders = wy_map_keys(tree);
    WY_EACH (const char, folder, folders) {
        g_autofree char *project = g_path_get_basename(folder);
        const GPtrArray *listed = g_hash_table_lookup(tree, folder);
        if (!put_page(d, folder, wy_simple_project_at(project, listed, elsewhere), error))
            return false;
    }
    return true;
}

static bool put_folder_pages(WySync *d, const GPtrArray *wheels, GError **error)
{
    g_autoptr(GHashTable) tree = tree_new();
    GPtrArray *channels = branch(tree, "whl/", g_free);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autofree char *channel = g_strconcat("whl/", wheel->channel, "/", NULL);
        g_autofree char *variant = wy_capture("^(whl/[^/]+/)", channel);
        wy_strings_add_once(channels, wheel->channel);
        wy_strings_add_once(branch(tree, variant, g_free), strchr(wheel->channel, '/') + 1);
        wy_strings_add_once(branch(tree, channel, g_free), wheel->project);
    }
    g_autoptr(GPtrArray) folders = wy_map_keys(tree);
    for (guint i = folders->len; i-- > 0;) {
        const char *folder = folders->pdata[i];
        g_autofree char *channel = wy_capture("^whl/([^/]+/[^/]+)/", folder);
        GString *page = wy_simple_folders(channel ? channel : "Channels",
                                          g_hash_table_lookup(tree, folder), WY_SIMPLE_HTML);
        if (!put_page(d, folder, page, error))
            return false;
    }
    return true;
}

static char *link_to(const WyWheel *wheel, void *links)
{
    return g_strdup(g_hash_table_lookup(links, wheel->sha256));
}

static bool put_front(WySync *d, const GPtrArray *wheels, GHashTable *links, GError **error)
{
    g_autofree char *profiles = wy_path(wy_store_folder(d->store), WY_STATE_PROFILES);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(profiles);
    g_autoptr(GString) coverage = wy_coverage_tables(d->store, wheels, links);
    g_autoptr(GString) picker = wy_picker_page(d->store, profile_set, link_to, links);
    /* Without .nojekyll, GitHub Pages would rework the folder before it served it. */
    return (!d->target->folder || put(d, ".nojekyll", TEXT, "", error)) &&
           put(d, COVERAGE_FILE, TEXT, coverage->str, error) &&
           put(d, WY_PICKER_FILE, HTML, picker->str, error);
}

bool wy_site_write(WySync *d, GHashTable *urls, GError **error)
{
    g_autoptr(GPtrArray) wheels = g_ptr_array_new();
    g_autoptr(GHashTable) links = wy_map_new();
    WY_EACH (WyWheel, wheel, d->wheels) {
        g_autofree char *path = wy_site_path(wheel, "");
        const char *url = g_hash_table_lookup(urls, path);
        if (!url)
            continue;
        g_ptr_array_add(wheels, wheel);
        g_hash_table_replace(links, g_strdup(wheel->sha256),
                             *url ? g_strdup(url) : wy_site_url(d->target, path));
    }
    return put_project_pages(d, wheels, d->target->wheels_at ? links : NULL, error) &&
           put_folder_pages(d, wheels, error) && put_front(d, wheels, links, error);
}
