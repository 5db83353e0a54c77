/* Writes the site's catalog, from the leaves up (P1). compat/site/format.h has its shape. */
#include "backend.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

/* A query reads whole shards, and a new wheel rewrites the last shard of its group. */
#define SHARD_WHEELS 128
#define SHARD_MANIFEST_BYTES (8 * WY_MIB)
#define BINARY "application/octet-stream"

typedef struct {
    WySync *sync;
    GHashTable *links;
    GHashTable *paths;    /* the set of this catalog's files */
    GHashTable *profiles; /* the set of the keys of the torches that its wheels were tested on */
    GPtrArray *pins;      /* its wheels' torch pins */
    json_t *proofs;
} Writer;

/* Gives the file's sha256. */
static char *put_bytes(Writer *writer, const GString *bytes, const char *suffix, GError **error)
{
    g_autofree char *sha256 = wy_hash_bytes(bytes->str, bytes->len);
    char *path = g_strconcat(WY_SITE_FOLDER, sha256, suffix, NULL);
    g_hash_table_add(writer->paths, path);
    const WyPublishFile file = {.path = path,
                                .content_type = BINARY,
                                .sha256 = sha256,
                                .size = (int64_t)bytes->len,
                                .text = bytes->str};
    return wy_store_check(writer->sync->store, error) &&
                   wy_publish_file_send(writer->sync, &file, error)
               ? g_steal_pointer(&sha256)
               : NULL;
}

static char *put_text(Writer *writer, const char *text, GError **error)
{
    g_autoptr(GString) packed = wy_site_pack(text);
    return put_bytes(writer, packed, WY_SITE_PACKED_SUFFIX, error);
}

static char *put_record(Writer *writer, const WyRecordType *type, const void *record,
                        GError **error)
{
    g_autofree char *text = wy_record_to_text(type, record);
    return put_text(writer, text, error);
}

/* Groups. */

typedef struct {
    WyWheel *wheel;
    WySiteRow *row; /* in the project's list */
} Member;

static void member_free(void *member)
{
    wy_wheel_free(((Member *)member)->wheel);
    g_free(member);
}

static int compare_groups(const WyWheel *a, const WyWheel *b)
{
    int order = strcmp(a->tags, b->tags);
    return order ? order : strcmp(a->torch_pin, b->torch_pin);
}

static int compare_members(const void *a, const void *b)
{
    const WyWheel *x = ((const Member *)a)->wheel, *y = ((const Member *)b)->wheel;
    int order = compare_groups(x, y);
    return order ? order : WY_ORDER(x->id, y->id);
}

static bool add_entry(Writer *writer, WySiteShard *shard, GString *manifests, const WyWheel *wheel)
{
    WyStore *store = writer->sync->store;
    g_autofree char *manifest = wy_public_manifest(store, wheel->id);
    WySiteEntry *entry = manifest ? wy_public_entry(store, wheel) : NULL;
    if (!entry)
        return false;
    if (wheel->published_at && writer->sync->target->wheels_at)
        entry->url = g_strdup(g_hash_table_lookup(writer->links, wheel->sha256));
    WY_EACH (const WySiteTests, tests, entry->tests)
        if (tests->passed && tests->passed->profile)
            g_hash_table_add(writer->profiles, g_strdup(tests->passed->profile));
    g_ptr_array_add(shard->entries, entry);
    g_string_append_c(g_string_append(manifests, manifest), '\n');
    return true;
}

/* Writes a shard of the members from `next` on, and moves that past them. */
static bool put_group(Writer *writer, WySiteProject *project, const GPtrArray *members, guint *next,
                      GError **error)
{
    const WyWheel *first = ((const Member *)members->pdata[*next])->wheel;
    g_autoptr(WySiteShard) shard = wy_site_shard_new();
    g_autoptr(GString) manifests = g_string_new(NULL);
    for (const Member *member;
         (member = wy_list_at(members, *next)) && compare_groups(first, member->wheel) == 0 &&
         shard->entries->len < SHARD_WHEELS && manifests->len < SHARD_MANIFEST_BYTES;
         ++*next) {
        if (!add_entry(writer, shard, manifests, member->wheel))
            return wy_store_check(writer->sync->store, error) &&
                   wy_fail(error, WY_ERROR_FAILED, "%s has just left the catalog",
                           member->wheel->filename);
        member->row->group = project->groups->len;
    }

    wy_strings_add_once(writer->pins, first->torch_pin);
    WySiteGroup *group = wy_site_group_new();
    *group = (WySiteGroup){g_strdup(first->tags), g_strdup(first->torch_pin)};
    g_ptr_array_add(project->groups, group);
    return (shard->manifests = put_text(writer, manifests->str, error)) &&
           (group->file = put_record(writer, &wy_site_shard_type, shard, error));
}

/* Projects. */

static WySiteRow *add_row(WySiteProject *project, const WyWheel *wheel)
{
    g_autofree char *keys = wy_strings_join(wheel->ruled_out, " ");
    guint place = project->ruled_out->len;
    if (!g_ptr_array_find_with_equal_func(project->ruled_out, keys, g_str_equal, &place))
        wy_strings_add(project->ruled_out, keys);
    WySiteRow *row = wy_site_row_new();
    *row = (WySiteRow){.id = wheel->id, .ruled_out = place};
    g_ptr_array_add(project->wheels, row);
    return row;
}

static bool is_offered(const Writer *writer, const WyWheel *wheel)
{
    if (wheel->published_at)
        return g_hash_table_contains(writer->links, wheel->sha256);
    return wheel->origin && wy_url_is_remote(wheel->origin) &&
           wy_sync_takes_imports(writer->sync, wheel->project);
}

static bool put_project(Writer *writer, WySiteIndex *index, const char *name, GError **error)
{
    const WyCatalog catalog = wy_store_catalog(writer->sync->store);
    g_autoptr(GArray) ids = catalog.find(&catalog, &(WyCatalogFilter){.project = name});
    g_autoptr(WySiteProject) project = wy_site_project_new();
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(member_free);
    bool has_imports = false;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(WyWheel) wheel = catalog.wheel(&catalog, g_array_index(ids, int64_t, i));
        if (!wheel || !is_offered(writer, wheel))
            continue;
        wy_site_proofs_add(writer->sync, writer->proofs, wheel);
        has_imports |= !wheel->published_at;
        Member member = {.row = add_row(project, wheel)};
        member.wheel = g_steal_pointer(&wheel);
        g_ptr_array_add(members, g_memdup2(&member, sizeof member));
    }
    if (members->len == 0)
        return true;

    wy_list_sort(members, compare_members);
    for (guint next = 0; next < members->len;)
        if (!put_group(writer, project, members, &next, error))
            return false;
    g_autofree char *file = put_record(writer, &wy_site_project_type, project, error);
    if (file)
        wy_map_set(index->projects, name, file);
    if (has_imports)
        wy_strings_add(index->imported, name);
    return file;
}

/* Profiles. */

/* Whether it is the profile of those who name its version and its CUDA. */
static bool is_taken(WyProfileSet *profile_set, const WyProfile *profile)
{
    const WyStack stack = {.torch = profile->torch, .cuda = profile->cuda};
    return wy_profile_set_find(profile_set, &stack, profile->os) == profile;
}

static bool is_pinned(const Writer *writer, const WyProfile *profile)
{
    const WyStack stack = {.torch = profile->torch, .cuda = profile->cuda};
    WY_EACH (const char, pin, writer->pins)
        if (g_str_has_prefix(pin, "==") && wy_pin_admits(pin, &stack))
            return true;
    return false;
}

/* The symbols of a farm's own torch are nobody's business, unless a wheel for it is on offer. */
static bool is_needed(const Writer *writer, WyProfileSet *profile_set, const WyProfile *profile)
{
    if (is_taken(profile_set, profile) && (profile->official || is_pinned(writer, profile)))
        return true;
    return !profile->official && g_hash_table_contains(writer->profiles, profile->key);
}

static bool put_profiles(Writer *writer, WySiteIndex *index, WyProfileSet *profile_set,
                         GError **error)
{
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        if (profile_index < wy_atlas_profiles()->len || !is_needed(writer, profile_set, profile))
            continue;
        g_autofree char *path = wy_profile_set_path(profile_set, profile->key);
        g_autoptr(GString) pack = wy_file_read(path, WY_MAX_PAGE_BYTES, NULL);
        if (!pack)
            continue;
        WySiteProfile *listed = wy_site_profile_new();
        *listed = (WySiteProfile){g_strdup(profile->torch), g_strdup(profile->cuda),
                                  g_strdup(profile->os), profile->official};
        g_ptr_array_add(index->profiles, listed);
        if (!(listed->file = put_bytes(writer, pack, WY_SITE_PROFILE_SUFFIX, error)))
            return false;
    }
    return true;
}

char *wy_site_put_catalog(WySync *sync, WyProfileSet *profile_set, GHashTable *links,
                          GHashTable *paths, GError **error)
{
    g_autoptr(GHashTable) profiles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) pins = wy_strings_new();
    g_autoptr(json_t) proofs = json_object();
    Writer writer = {sync, links, paths, profiles, pins, proofs};
    g_autoptr(WySiteIndex) index = wy_site_index_new();
    g_autoptr(GPtrArray) projects = wy_store_listed_projects(sync->store);
    wy_strings_sort(projects);
    WY_EACH (const char, project, projects)
        if (!put_project(&writer, index, project, error))
            return NULL;
    if (!wy_site_put_proofs(sync, proofs, error))
        return NULL;

    g_autofree char *file = put_profiles(&writer, index, profile_set, error)
                                ? put_record(&writer, &wy_site_index_type, index, error)
                                : NULL;
    g_autoptr(GPtrArray) keys = wy_key_history_keys(wy_signer_history(sync->signer));
    const WySiteRoot root = {WY_SITE_FORMAT, file, keys};
    return file ? wy_record_to_text(&wy_site_root_type, &root) : NULL;
}
