#include "wheelyard/server/web/packages.h"

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/compat/stack/build_config.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"

#define MAX_HEADER_BYTES (256 * WY_KIB) /* of METADATA; a whole licence may be among them */

static const WyField wy_package_card_fields[] = {
    WY_FIELD(WyPackageCard, project),
    WY_FIELD(WyPackageCard, version),
    WY_FIELD(WyPackageCard, wheels),
    WY_FIELD(WyPackageCard, torches),
    WY_FIELD(WyPackageCard, published_at),
    WY_FIELD(WyPackageCard, summary),
    WY_FIELD(WyPackageCard, license),
    WY_FIELD(WyPackageCard, upstream),
    {0},
};
WY_DEFINE_RECORD(WyPackageCard, wy_package_card);

static const WyField wy_package_wheel_fields[] = {
    WY_FIELD(WyPackageWheel, wheel),         WY_FIELD(WyPackageWheel, sha256),
    WY_FIELD(WyPackageWheel, version),       WY_FIELD(WyPackageWheel, url),
    WY_FIELD(WyPackageWheel, size),          WY_FIELD(WyPackageWheel, published_at),
    WY_FIELD(WyPackageWheel, yanked),        WY_FIELD(WyPackageWheel, torch),
    WY_FIELD(WyPackageWheel, cuda),          WY_FIELD(WyPackageWheel, os),
    WY_FIELD(WyPackageWheel, torch_source),  WY_FIELD(WyPackageWheel, variant),
    WY_FIELD(WyPackageWheel, pythons),       WY_FIELD(WyPackageWheel, preferred_on),
    WY_FIELD(WyPackageWheel, superseded_by), {0},
};
WY_DEFINE_RECORD(WyPackageWheel, wy_package_wheel);

/* What a package says of itself. */

typedef struct {
    char *metadata; /* a sha256 */
    char *git;
} Origin;
WY_DECLARE_RECORD(Origin, package_origin);
static const WyField package_origin_fields[] = {
    WY_FIELD(Origin, metadata), WY_FIELD(Origin, git), {0}};
WY_DEFINE_RECORD(Origin, package_origin);

/* The headers that may give each, from the best. Older tools write UNKNOWN for what they lack. */
#define HEADER(name, value) "(?im)^" name "[ \\t]*+(?!UNKNOWN\\s*$)(" value ")[ \\t\\r]*$"
#define URL "https?://\\S+"
static const char *const summaries[] = {HEADER("Summary:", "\\S.*?"), NULL};
static const char *const licenses[] = {
    HEADER("License-Expression:", "\\S.*?"),
    HEADER("License:", "\\S.{0,39}?") "(?!\\n[ \\t])",
    HEADER("Classifier: License ::(?: OSI Approved ::)?", "(?!OSI Approved)\\S[^:\\n]*?"),
    HEADER("License:", "(?!Copyright)\\S.{0,39}?"), /* the title of a whole text */
    NULL,
};
static const char *const upstreams[] = {
    HEADER("Project-URL: *(?:source(?:[ _-]?code)?|repository|github) *,", URL),
    HEADER("(?:Project-URL: *home[ _-]?page *,|Home-page:)", URL),
    NULL,
};

static char *first_of(const char *const *patterns, const char *headers)
{
    for (; *patterns; patterns++) {
        g_autofree char *value = wy_capture(*patterns, headers);
        if (value)
            return wy_text_one_line(value);
    }
    return NULL;
}

static char *read_headers(WyStore *store, const char *sha256)
{
    g_autofree char *path = sha256 ? wy_store_blob_path(store, sha256) : NULL;
    g_autoptr(GString) start = path ? wy_file_read_part(path, 0, MAX_HEADER_BYTES, NULL) : NULL;
    return wy_substitute("(?s)\\n\\r?\\n.*", start ? start->str : "", "");
}

static char *public_url(const char *url)
{
    g_autofree char *bare = url && wy_matches("(?i)^" URL "$", url) ? wy_url_public(url) : NULL;
    return bare ? wy_substitute("\\.git$", bare, "") : NULL;
}

static void describe(WyPackageCard *card, WyStore *store)
{
    g_autoptr(Origin) origin =
        wy_db_record(store, "package_origin",
                     json_pack("{ss ss}", "project", card->project, "version", card->version),
                     &package_origin_type);
    if (!origin)
        return;
    g_autofree char *headers = read_headers(store, origin->metadata);
    g_autofree char *upstream = first_of(upstreams, headers);
    card->summary = first_of(summaries, headers);
    card->license = first_of(licenses, headers);
    card->upstream = public_url(upstream ? upstream : origin->git);
}

static int compare_versions(const void *a, const void *b)
{
    return wy_version_compare(a, b);
}

GPtrArray *wy_package_cards(WyStore *store, const char *project, GHashTable *links)
{
    g_autoptr(GPtrArray) only = links ? wy_map_keys(links) : NULL;
    json_t *parameters = json_pack("{so so}", "project", wy_json_string(project), "only",
                                   only ? wy_json_strings(only) : json_null());
    GPtrArray *cards = wy_db_records(store, "package_cards", parameters, &wy_package_card_type);
    WY_EACH (WyPackageCard, card, cards) {
        wy_list_sort(card->torches, compare_versions);
        describe(card, store);
    }
    return cards;
}

/* Its wheels. */

static bool is_prerelease(const WyPackageWheel *wheel)
{
    WyVersion version;
    return wy_version_parse(wheel->version, &version) && (version.pre_kind || version.dev >= 0);
}

/* Installers take a pre-release only where there is nothing else. */
static bool outranks(const WyPackageWheel *a, const WyPackageWheel *b, const char *python)
{
    return is_prerelease(a) != is_prerelease(b)
               ? is_prerelease(b)
               : wy_precedence_compare(a->wheel, b->wheel, python) > 0;
}

static char *cell_of(const WyPackageWheel *wheel, char *python)
{
    return wy_build_config_id(&(WyBuildConfig){wheel->torch, wheel->cuda, python, wheel->os,
                                               wheel->torch_source, wheel->variant});
}

/* From the id of each cell to the wheel that installers take there. */
static GHashTable *preferred_wheels(const GPtrArray *wheels)
{
    GHashTable *preferred = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WY_EACH (WyPackageWheel, wheel, wheels)
        WY_EACH (char, python, wheel->pythons) {
            g_autofree char *cell = cell_of(wheel, python);
            const WyPackageWheel *best = g_hash_table_lookup(preferred, cell);
            if (!wheel->yanked && (!best || outranks(wheel, best, python)))
                g_hash_table_replace(preferred, g_steal_pointer(&cell), wheel);
        }
    return preferred;
}

static void mark(WyPackageWheel *wheel, GHashTable *preferred)
{
    const char *successor = NULL;
    WY_EACH (char, python, wheel->pythons) {
        g_autofree char *cell = cell_of(wheel, python);
        const WyPackageWheel *best = g_hash_table_lookup(preferred, cell);
        if (best == wheel)
            wy_strings_add(wheel->preferred_on, python);
        else if (best && wy_precedence_compare(best->wheel, wheel->wheel, python) > 0)
            successor = best->wheel;
    }
    if (wheel->preferred_on->len == 0)
        wheel->superseded_by = g_strdup(successor);
}

GPtrArray *wy_package_wheels(WyStore *store, const char *project, GHashTable *links)
{
    g_autoptr(GPtrArray) all = wy_db_records(store, "package_wheels",
                                             json_pack("{so}", "project", wy_json_string(project)),
                                             &wy_package_wheel_type);
    GPtrArray *wheels = wy_record_list(&wy_package_wheel_type);
    WY_EACH (WyPackageWheel, wheel, all) {
        if (links)
            wy_set(&wheel->url, g_hash_table_lookup(links, wheel->sha256));
        wy_strings_sort(wheel->pythons);
        if (!links || wheel->url)
            g_ptr_array_add(wheels, g_steal_pointer(&all->pdata[wheel_index]));
    }
    g_autoptr(GHashTable) preferred = preferred_wheels(wheels);
    WY_EACH (WyPackageWheel, wheel, wheels)
        mark(wheel, preferred);
    return wheels;
}
