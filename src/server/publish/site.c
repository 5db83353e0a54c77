/* The pages of a static site, from the leaves up, so that no link leads nowhere (P1). */
#include "backend.h"

#include "wheelyard/compat/site/site.h"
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

GPtrArray *wy_site_folder_imports(const char *folder)
{
    g_autofree char *url = g_filename_to_uri(folder, NULL, NULL);
    g_autoptr(WySite) site = url ? wy_site_open(url, NULL) : NULL;
    return site ? wy_site_imported_projects(site) : wy_strings_new();
}

static bool put(WySync *sync, const char *path, const char *content_type, const char *text,
                GError **error)
{
    g_autofree char *sha256 = wy_hash_bytes(text, strlen(text));
    const WyPublishFile file = {.path = path,
                                .content_type = content_type,
                                .sha256 = sha256,
                                .size = (int64_t)strlen(text),
                                .text = text};
    return wy_store_check(sync->store, error) && wy_publish_file_send(sync, &file, error);
}

static bool check_owner(WySync *sync, const char *owner, GError **error)
{
    static const char *const pages[] = {WY_PICKER_FILE, COVERAGE_FILE, WY_SITE_ROOT_FILE,
                                        ("whl/" PAGE)};
    g_autofree char *sha256 = wy_hash_bytes(owner, strlen(owner));
    const WyCopy *found = NULL;
    if (!wy_publish_file_find(sync, &(WyPublishFile){OWNER_FILE}, &found, error))
        return false;
    if (found && wy_equal(found->sha256, sha256))
        return true;

    const char *theirs = found ? "another farm's pages" : NULL;
    for (size_t i = 0; !theirs && i < G_N_ELEMENTS(pages); i++) {
        if (!wy_publish_file_find(sync, &(WyPublishFile){pages[i]}, &found, error))
            return false;
        /* Some ways of copying a site leave out hidden files. */
        theirs = found && !g_hash_table_contains(sync->uploads, pages[i]) ? pages[i] : NULL;
    }
    return !theirs ||
           wy_fail(error, WY_ERROR_INPUT,
                   "%s holds %s, which would be lost; choose another place, or give %s",
                   sync->place, theirs, sync->target->name ? "\"overwrite: true\"" : "--overwrite");
}

bool wy_site_claim(WySync *sync, GError **error)
{
    g_autofree char *farm = wy_store_farm(sync->store);
    g_autofree char *owner =
        g_strconcat("These pages are written by the wheelyard farm ", farm, "\n", NULL);
    return (sync->target->overwrite || check_owner(sync, owner, error)) &&
           put(sync, OWNER_FILE, TEXT, owner, error);
}

/* Takes the page. A bucket that is no web site finds it only under the folder's own key. */
static bool put_page(WySync *sync, const char *folder, GString *page, GError **error)
{
    g_autoptr(GString) owned = page;
    g_autofree char *path = g_strconcat(folder, PAGE, NULL);
    return put(sync, path, HTML, owned->str, error) &&
           (!sync->target->slash_pages || put(sync, folder, HTML, owned->str, error));
}

/* A tree maps each folder, which ends in a slash, to a list of what it holds. */
static GHashTable *tree_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *folder_items(GHashTable *tree, const char *folder, GDestroyNotify free_item)
{
    if (!g_hash_table_contains(tree, folder))
        g_hash_table_insert(tree, g_strdup(folder), g_ptr_array_new_with_free_func(free_item));
    return g_hash_table_lookup(tree, folder);
}

/* A page that was written once is kept true, even if that leaves it empty. */
static bool put_project_pages(WySync *sync, const GPtrArray *wheels, GHashTable *elsewhere,
                              GError **error)
{
    g_autoptr(GHashTable) tree = tree_new();
    g_autoptr(GPtrArray) written = wy_map_keys(sync->uploads);
    if (!sync->target->overwrite)
        wy_strings_extend(written, sync->pages);
    WY_EACH (const char, path, written) {
        g_autofree char *folder = wy_capture("^(whl/(?:[^/]+/){3})" PAGE "$", path);
        if (folder)
            folder_items(tree, folder, NULL);
    }
    WY_EACH (WyWheel, wheel, wheels) {
        g_autofree char *folder =
            g_strconcat("whl/", wheel->channel, "/", wheel->project, "/", NULL);
        g_ptr_array_add(folder_items(tree, folder, NULL), wheel);
    }
    g_autoptr(GPtrArray) folders = wy_map_keys(tree);
    WY_EACH (const char, folder, folders) {
        g_autofree char *project = g_path_get_basename(folder);
        const GPtrArray *listed = g_hash_table_lookup(tree, folder);
        if (!put_page(sync, folder, wy_simple_project_at(project, listed, elsewhere), error))
            return false;
    }
    return true;
}

static bool put_folder_pages(WySync *sync, const GPtrArray *wheels, GError **error)
{
    g_autoptr(GHashTable) tree = tree_new();
    GPtrArray *channels = folder_items(tree, "whl/", g_free);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autofree char *channel = g_strconcat("whl/", wheel->channel, "/", NULL);
        g_autofree char *cuda_tag = wy_capture("^(whl/[^/]+/)", channel);
        wy_strings_add_once(channels, wheel->channel);
        wy_strings_add_once(folder_items(tree, cuda_tag, g_free), strchr(wheel->channel, '/') + 1);
        wy_strings_add_once(folder_items(tree, channel, g_free), wheel->project);
    }
    g_autoptr(GPtrArray) folders = wy_map_keys(tree);
    for (guint i = folders->len; i-- > 0;) {
        const char *folder = folders->pdata[i];
        g_autofree char *channel = wy_capture("^whl/([^/]+/[^/]+)/", folder);
        GString *page = wy_simple_folders(channel ? channel : "Channels",
                                          g_hash_table_lookup(tree, folder), WY_SIMPLE_HTML);
        if (!put_page(sync, folder, page, error))
            return false;
    }
    return true;
}

static bool put_catalog(WySync *sync, WyProfileSet *profile_set, GHashTable *links, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *root = wy_site_put_catalog(sync, profile_set, links, paths, error);
    return root && put(sync, WY_SITE_ROOT_FILE, "application/json", root, error) &&
           wy_site_prune_catalog(sync, paths, error);
}

static bool put_top_pages(WySync *sync, WyProfileSet *profile_set, const GPtrArray *wheels,
                          GHashTable *links, GError **error)
{
    g_autoptr(GString) coverage = wy_coverage_tables(sync->store, wheels, links);
    g_autoptr(GString) picker =
        wy_picker_render(sync->store, profile_set, links, sync->target->site);
    g_autoptr(GPtrArray) keys = wy_key_history_keys(wy_signer_history(sync->signer));
    g_autofree char *pem = wy_keys_to_pem(keys);
    /* Without .nojekyll, GitHub Pages would rework the folder before it served it. */
    return (!sync->target->folder || put(sync, ".nojekyll", TEXT, "", error)) &&
           put(sync, WY_PUBLIC_KEY_FILE, TEXT, pem, error) &&
           put(sync, COVERAGE_FILE, TEXT, coverage->str, error) &&
           put(sync, WY_PICKER_FILE, HTML, picker->str, error);
}

bool wy_site_write(WySync *sync, GHashTable *urls, GError **error)
{
    g_autoptr(GPtrArray) wheels = g_ptr_array_new();
    g_autoptr(GHashTable) links = wy_map_new();
    WY_EACH (WyWheel, wheel, sync->wheels) {
        g_autofree char *path = wy_site_path(wheel, "");
        const char *url = g_hash_table_lookup(urls, path);
        if (!url)
            continue;
        g_ptr_array_add(wheels, wheel);
        g_hash_table_replace(links, g_strdup(wheel->sha256),
                             *url ? g_strdup(url) : wy_site_url(sync->target, path));
    }
    g_autofree char *profiles = wy_path(wy_store_folder(sync->store), WY_STATE_PROFILES);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(profiles);
    return put_project_pages(sync, wheels, sync->target->wheels_at ? links : NULL, error) &&
           put_folder_pages(sync, wheels, error) && put_catalog(sync, profile_set, links, error) &&
           put_top_pages(sync, profile_set, wheels, links, error);
}
