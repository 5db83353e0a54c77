#include "wheelyard/compat/site/site.h"

#include "reader.h"

#define TRIES 3

struct WySite {
    WySiteFiles files;
    WySiteRoot *root;
};

WySite *wy_site_open(const char *url, GError **error)
{
    g_autoptr(WySite) site = g_new0(WySite, 1);
    /* People copy the address from a browser. */
    site->files.url = wy_substitute("(/(index\\.html|catalog\\.json)?)*(#.*)?$", url, "");
    site->files.session = wy_http_session_new();
    site->root = wy_site_files_root(&site->files, error);
    return site->root ? g_steal_pointer(&site) : NULL;
}

void wy_site_free(WySite *site)
{
    wy_site_root_free(site->root);
    g_clear_error(&site->files.failure);
    wy_http_session_free(site->files.session);
    g_free(site->files.url);
    g_free(site);
}

const GPtrArray *wy_site_signing_keys(const WySite *site)
{
    return site->root->signing_keys;
}

GString *wy_site_bundle(WySite *site, const char *sha256, GError **error)
{
    return wy_site_files_bundle(&site->files, sha256, error);
}

static WySiteIndex *begin_reading(WySite *site)
{
    g_clear_error(&site->files.failure);
    site->files.room = WY_MAX_SITE_QUERY_BYTES;
    return wy_site_files_record(&site->files, site->root->index, &wy_site_index_type);
}

GPtrArray *wy_site_imported_projects(WySite *site)
{
    g_autoptr(WySiteIndex) index = begin_reading(site);
    return index ? g_ptr_array_ref(index->imported) : wy_strings_new();
}

/*
 * The resolver takes every published wheel to lie under the base URL. A download keeps its `path`
 * only where the site's password has to go with it.
 */
static void locate_wheels(WyMatch *match, const WySiteCatalog *catalog, bool has_password,
                          const WyStack *stack)
{
    WY_EACH (WyDownload, download, match->wheels) {
        const char *url = download->path ? wy_site_catalog_url(catalog, download->sha256) : NULL;
        if (url || !has_password)
            wy_set(&download->path, NULL);
        if (!url)
            continue;
        /* A batch file takes the start of %2B for its second argument. */
        g_autofree char *spelt =
            wy_replace(url, "%2B", wy_equal(stack->os, "windows") ? "+" : "%2B");
        g_autofree char *safe = wy_url_for_shells(spelt);
        wy_setf(&download->url, "%s#sha256=%s", safe, download->sha256);
        wy_setf((char **)&match->requirements->pdata[download_index], "%s @ %s", download->project,
                download->url);
    }
    wy_set(&match->url, ((const WyDownload *)match->wheels->pdata[0])->url);
    wy_match_write_lines(match, stack->profile, NULL);
}

static WyAnswer *ask(WySite *site, WyProfileSet *profile_set, WyQuery query, const WyStack *stack)
{
    g_autoptr(WySiteIndex) index = begin_reading(site);
    if (!index)
        return NULL;
    g_autoptr(WySiteCatalog) catalog = wy_site_catalog_new(&site->files, index);
    g_autofree char *base_url = wy_url_without_user(site->files.url);
    query.base_url = base_url;
    query.maintainer = false;

    wy_profile_set_supply(profile_set, wy_site_profiles_supply,
                          &(WySiteProfiles){&site->files, index->profiles});
    g_autoptr(WyAnswer) answer = wy_which(catalog, profile_set, &query, stack);
    wy_profile_set_supply(profile_set, NULL, NULL);
    if (answer->match)
        locate_wheels(answer->match, catalog, !g_str_equal(base_url, site->files.url), stack);
    /* An answer from a part of the catalog would pass for a true one. */
    return site->files.failure ? NULL : g_steal_pointer(&answer);
}

static bool take_new_root(WySite *site)
{
    g_autoptr(WySiteRoot) root = wy_site_files_root(&site->files, NULL);
    if (!root || wy_equal(root->index, site->root->index))
        return false;
    wy_set(&site->root->index, root->index);
    return true;
}

WyAnswer *wy_site_which(WySite *site, WyProfileSet *profile_set, const WyQuery *query,
                        const WyStack *stack, GError **error)
{
    WyAnswer *answer = ask(site, profile_set, *query, stack);
    for (int tries = 1; !answer && tries < TRIES && take_new_root(site); tries++)
        answer = ask(site, profile_set, *query, stack);
    if (!answer)
        g_propagate_error(error, g_steal_pointer(&site->files.failure));
    return answer;
}
