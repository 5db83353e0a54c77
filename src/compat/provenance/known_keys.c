/* Each site has a file of its own, which is replaced in one step, so nothing needs a lock. */
#include "wheelyard/compat/provenance/known_keys.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/system.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static const WyField wy_known_site_fields[] = {
    WY_FIELD(WyKnownSite, site), WY_FIELD(WyKnownSite, keys), {0}};
WY_DEFINE_RECORD(WyKnownSite, wy_known_site);

/* With no scheme, so that a change from https to http is no way around a key. */
static char *name_of(const char *address)
{
    g_autofree char *url = g_strconcat(strstr(address, "://") ? "" : "http://", address, NULL);
    g_autofree char *bare = wy_url_public(url);
    g_autofree char *place =
        wy_substitute("^\\w+://|(/(index\\.html|catalog\\.json)?)+\\z", bare, "");
    size_t length = strcspn(place, "/");
    g_autofree char *authority = g_ascii_strdown(place, (gssize)length);
    g_autofree char *host = wy_substitute(":(80|443)\\z", authority, "");
    g_autofree char *name = g_strconcat(host, place + length, NULL);
    return g_utf8_make_valid(name, -1);
}

static char *folder_path(void)
{
    g_autofree char *state = wy_system_state_path();
    return wy_path(state, WY_KNOWN_KEYS_FOLDER);
}

static char *path_of(const char *site)
{
    g_autofree char *folder = folder_path();
    g_autofree char *hash = wy_hash_bytes(site, strlen(site));
    return wy_path(folder, hash);
}

static char *forget_command(const char *site)
{
    g_autofree char *word = wy_text_shell_word(site);
    return g_strdup_printf("`wheelyard trust forget %s`", word);
}

static WyKnownSite *read_record(const char *path)
{
    g_autoptr(WyKnownSite) known = wy_record_load(&wy_known_site_type, path, NULL);
    return known && known->site && known->keys->len > 0 ? g_steal_pointer(&known) : NULL;
}

WyKnownSite *wy_known_site_load(const char *address, GError **error)
{
    g_autofree char *site = name_of(address);
    g_autofree char *path = path_of(site);
    WyKnownSite *known = wy_file_exists(path) ? read_record(path) : wy_known_site_new();
    if (!known) {
        g_autofree char *command = forget_command(site);
        return wy_fail_null(error, WY_ERROR_FAILED,
                            "the key of %s cannot be read from %s; %s removes that file", site,
                            path, command);
    }
    wy_set(&known->site, site);
    return known;
}

bool wy_known_site_save(const WyKnownSite *known, GError **error)
{
    g_autofree char *folder = folder_path();
    g_autofree char *path = path_of(known->site);
    return wy_folder_make(folder, error) && wy_record_save(&wy_known_site_type, known, path, error);
}

bool wy_known_site_forget(const char *address, GError **error)
{
    g_autofree char *site = name_of(address);
    g_autofree char *path = path_of(site);
    if (g_remove(path) == 0)
        return true;
    return errno == ENOENT
               ? wy_fail(error, WY_ERROR_NOT_FOUND,
                         "no key is remembered for %s; `wheelyard trust list` shows the sites",
                         site)
               : wy_fail_errno(error, "remove", path);
}

static int compare_sites(const void *a, const void *b)
{
    return strcmp(((const WyKnownSite *)a)->site, ((const WyKnownSite *)b)->site);
}

GPtrArray *wy_known_sites(void)
{
    g_autofree char *folder = folder_path();
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    GPtrArray *sites = wy_record_list(&wy_known_site_type);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        WyKnownSite *known = wy_hash_is_valid(name) ? read_record(path) : NULL;
        if (known)
            g_ptr_array_add(sites, known);
    }
    wy_list_sort(sites, compare_sites);
    return sites;
}

static void remember(WyKnownSite *known, const WyStatement *statement)
{
    const char *key = statement->keys->pdata[0];
    bool is_new = known->keys->len == 0;
    g_ptr_array_set_size(known->keys, 0);
    wy_strings_extend(known->keys, statement->keys);

    /* A home that cannot be written, as in some containers, must not stop every install. */
    g_autoptr(GError) error = NULL;
    if (!wy_known_site_save(known, &error))
        fprintf(stderr, "warning: the key of %s is not remembered: %s\n", known->site,
                error->message);
    else if (is_new)
        fprintf(stderr, "Remembering the signing key of %s: %s\n", known->site, key);
    else
        fprintf(stderr, "The signing key of %s has named its successor: %s\n", known->site, key);
}

bool wy_known_site_accept(WyKnownSite *known, const WyStatement *statement, GError **error)
{
    const char *key = statement->keys->pdata[0];
    if (known->keys->len > 0 && !wy_statement_is_trusted(statement, known->keys)) {
        g_autofree char *command = forget_command(known->site);
        return wy_fail(error, WY_ERROR_INPUT,
                       "it is signed by the key %s, but the key of %s is %s. If its owner confirms "
                       "the new key, run %s",
                       key, known->site, (char *)known->keys->pdata[0], command);
    }
    if (!wy_strings_has(known->keys, key))
        remember(known, statement);
    return true;
}

bool wy_known_site_refuse_unsigned(const WyKnownSite *known, GError **error)
{
    g_autofree char *command = forget_command(known->site);
    return wy_fail(error, WY_ERROR_INPUT,
                   "it has no signature, though a key is remembered for %s. If its owner confirms "
                   "that this is right, run %s",
                   known->site, command);
}
