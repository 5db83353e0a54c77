/*
 * Removes the catalog's files some time after the last root that led to them, since a reader or a
 * cache may still have that root. An export has no records, so the time is kept at the site, in the
 * name of an empty file: NAME.unused-SECONDS.
 */
#include "backend.h"

#include "wheelyard/compat/site/format.h"
#include "wheelyard/util/base/hash.h"

#define GRACE_S 3600
#define OWN_FILE WY_SITE_FOLDER "[0-9a-f]{64}\\.(?:zst|book)"

static bool mark_unused(WySync *sync, const char *path, int64_t now, GError **error)
{
    g_autofree char *marker = g_strdup_printf("%s.unused-%" G_GINT64_FORMAT, path, now);
    g_autofree char *sha256 = wy_hash_bytes("", 0);
    const WyPublishFile file = {
        .path = marker, .content_type = "text/plain", .sha256 = sha256, .text = ""};
    return wy_publish_file_send(sync, &file, error);
}

/* A target that may not delete only takes more room, so a refusal just ends the removals. */
static void remove_expired(WySync *sync, const GPtrArray *paths)
{
    WY_EACH (const char, path, paths)
        if (!wy_publish_file_delete(sync, path, NULL))
            return;
}

bool wy_site_prune_catalog(WySync *sync, GHashTable *used, GError **error)
{
    g_autoptr(GPtrArray) paths = wy_publish_file_list(sync, WY_SITE_FOLDER, error);
    if (!paths)
        return false;
    const int64_t now = wy_store_now() / 1000;
    g_autoptr(GHashTable) marked = wy_map_new();
    g_autoptr(GPtrArray) expired = wy_strings_new();
    WY_EACH (const char, path, paths) {
        g_autoptr(GPtrArray) marker = wy_captures("^(" OWN_FILE ")\\.unused-(\\d{1,18})$", path);
        if (!marker)
            continue;
        const char *file = marker->pdata[1];
        bool is_used = g_hash_table_contains(used, file);
        bool is_old = now - g_ascii_strtoll(marker->pdata[2], NULL, 10) > GRACE_S;
        wy_map_set(marked, file, "");
        if (is_old && !is_used)
            wy_strings_add(expired, file);
        if (is_old || is_used)
            wy_strings_add(expired, path);
    }
    remove_expired(sync, expired);

    WY_EACH (const char, path, paths)
        if (wy_matches("^" OWN_FILE "$", path) && !g_hash_table_contains(used, path) &&
            !g_hash_table_contains(marked, path) && !mark_unused(sync, path, now, error))
            return false;
    return true;
}
