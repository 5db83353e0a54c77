/* Each file is fetched when the resolver first needs it, and is checked before it is used. */
#include "reader.h"

#include "wheelyard/util/base/hash.h"

#include <string.h>

#define CHANNEL "^\\w[\\w.-]*/\\w[\\w.+-]*$"

/* Where a wheel of a project that has been read is. */
typedef struct {
    const char *project;
    const WySiteGroup *group;
    const char *ruled_out;
} Place;

typedef struct {
    WySiteFiles *files;
    const WySiteIndex *index;
    GHashTable *projects;  /* WySiteProject, by name */
    GHashTable *places;    /* Place, by id */
    GHashTable *shards;    /* WySiteShard, by the address of its group */
    GHashTable *urls;      /* by the wheel's sha256 */
    GHashTable *manifests; /* GString, still packed, by sha256 */

    /* Unpacked manifests are large, so only those of one shard are kept. */
    const WySiteShard *unpacked_shard;
    GStrv unpacked;
} Contents;

/* Projects. */

static bool is_place_in(const GPtrArray *list, int64_t index)
{
    return index >= 0 && index < list->len;
}

static bool project_is_sound(const WySiteProject *project)
{
    WY_EACH (const WySiteGroup, group, project->groups)
        if (!group->torch_pin || !group->tags || !wy_matches("^[\\w.]+(-[\\w.]+){2}$", group->tags))
            return false;
    WY_EACH (const WySiteRow, row, project->wheels)
        if (!is_place_in(project->groups, row->group) ||
            !is_place_in(project->ruled_out, row->ruled_out))
            return false;
    return true;
}

static const WySiteProject *project_named(Contents *contents, const char *name)
{
    const WySiteProject *known = g_hash_table_lookup(contents->projects, name);
    void *own_name, *file;
    if (known || !g_hash_table_lookup_extended(contents->index->projects, name, &own_name, &file))
        return known;
    g_autoptr(WySiteProject) project =
        wy_site_files_record(contents->files, file, &wy_site_project_type);
    if (!project || !project_is_sound(project))
        return wy_site_files_reject(contents->files, file);

    WY_EACH (WySiteRow, row, project->wheels) {
        const Place place = {own_name, project->groups->pdata[row->group],
                             project->ruled_out->pdata[row->ruled_out]};
        g_hash_table_insert(contents->places, &row->id, g_memdup2(&place, sizeof place));
    }
    g_hash_table_insert(contents->projects, own_name, project);
    return g_steal_pointer(&project);
}

static GPtrArray *projects(const WyCatalog *catalog)
{
    return wy_map_keys(((const Contents *)catalog->context)->index->projects);
}

static GPtrArray *distinct(const WyCatalog *catalog, const char *name, size_t offset)
{
    const WySiteProject *project = project_named(catalog->context, name);
    GPtrArray *values = wy_strings_new();
    for (guint i = 0; project && i < project->groups->len; i++)
        wy_strings_add(values, G_STRUCT_MEMBER(const char *, project->groups->pdata[i], offset));
    wy_strings_sort(values);
    return values;
}

static GPtrArray *tags(const WyCatalog *catalog, const char *project)
{
    return distinct(catalog, project, offsetof(WySiteGroup, tags));
}

static GPtrArray *torch_pins(const WyCatalog *catalog, const char *project)
{
    return distinct(catalog, project, offsetof(WySiteGroup, torch_pin));
}

static bool passes(const WySiteProject *project, const WySiteRow *row,
                   const WyCatalogFilter *filter)
{
    const WySiteGroup *group = project->groups->pdata[row->group];
    return (!filter->tags || wy_strings_has(filter->tags, group->tags)) &&
           (!filter->pins || wy_strings_has(filter->pins, group->torch_pin)) &&
           !(filter->not_ruled_out &&
             strstr(project->ruled_out->pdata[row->ruled_out], filter->not_ruled_out));
}

static GArray *find(const WyCatalog *catalog, const WyCatalogFilter *filter)
{
    const WySiteProject *project = project_named(catalog->context, filter->project);
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    if (!project)
        return ids;
    WY_EACH (const WySiteRow, row, project->wheels)
        if ((!filter->limit || ids->len < filter->limit) && passes(project, row, filter))
            g_array_append_val(ids, row->id);
    return ids;
}

/* Wheels. */

static bool config_is_sound(const WyBuildConfig *config)
{
    return config->torch && config->cuda && config->python && config->os;
}

static bool tests_are_sound(const WySiteTests *tests)
{
    WY_EACH (const WyFailedTest, failure, tests->failed)
        if (!failure->torch)
            return false;
    WY_EACH (const WyWheel, other, tests->tested_with)
        if (!other->project || !other->filename)
            return false;
    return !tests->passed || config_is_sound(&tests->passed->target);
}

/* A site may send its users to another server, but not to a file on their own machine. */
static bool can_be_fetched(const WySiteEntry *entry)
{
    const WyWheel *wheel = entry->wheel;
    if (!wheel->published_at)
        return wheel->origin && wy_url_is_remote(wheel->origin);
    return wheel->channel && wy_matches(CHANNEL, wheel->channel) &&
           (!entry->url || wy_url_is_remote(entry->url));
}

static bool entry_is_sound(const WySiteEntry *entry, const Place *place)
{
    const WyWheel *wheel = entry->wheel;
    g_autoptr(WyWheelName) name =
        wheel && wheel->filename ? wy_wheel_name_parse(wheel->filename, NULL) : NULL;
    WY_EACH (const WySiteTests, tests, entry->tests)
        if (!tests_are_sound(tests))
            return false;
    return name && g_str_equal(name->project, place->project) &&
           wy_equal(wheel->project, place->project) && wheel->version &&
           wy_equal(wheel->tags, place->group->tags) && wheel->torch_pin &&
           wy_hash_is_valid(wheel->sha256) && can_be_fetched(entry) &&
           (!wheel->target || config_is_sound(wheel->target)) &&
           (!wheel->evidence || config_is_sound(&wheel->evidence->target)) && entry->summary &&
           wy_manifest_is_complete(entry->summary);
}

static const WySiteShard *shard_at(Contents *contents, const Place *place)
{
    const WySiteShard *known = g_hash_table_lookup(contents->shards, place->group);
    if (known)
        return known;
    const char *file = place->group->file;
    g_autoptr(WySiteShard) shard = wy_site_files_record(contents->files, file, &wy_site_shard_type);
    if (!shard)
        return NULL;
    WY_EACH (const WySiteEntry, entry, shard->entries) {
        if (!entry_is_sound(entry, place))
            return wy_site_files_reject(contents->files, file);
        if (entry->url)
            wy_map_set(contents->urls, entry->wheel->sha256, entry->url);
    }
    g_hash_table_insert(contents->shards, (void *)place->group, shard);
    return g_steal_pointer(&shard);
}

typedef struct {
    const WySiteEntry *entry; /* NULL if the site lacks the wheel */
    const Place *place;
    const WySiteShard *shard;
    guint line;
} Found;

static Found look_up(const WyCatalog *catalog, int64_t id)
{
    Contents *contents = catalog->context;
    const Place *place = g_hash_table_lookup(contents->places, &id);
    const WySiteShard *shard = place ? shard_at(contents, place) : NULL;
    if (!shard)
        return (Found){0};
    WY_EACH (const WySiteEntry, entry, shard->entries)
        if (entry->wheel->id == id)
            return (Found){entry, place, shard, entry_index};
    return (Found){wy_site_files_reject(contents->files, place->group->file)};
}

static WyWheel *wheel(const WyCatalog *catalog, int64_t id)
{
    Found found = look_up(catalog, id);
    if (!found.entry)
        return NULL;
    WyWheel *copy = wy_record_copy(&wy_wheel_type, found.entry->wheel);
    g_ptr_array_extend_and_steal(copy->ruled_out, wy_strings_split(found.place->ruled_out, " "));
    return copy;
}

static WyManifest *summary(const WyCatalog *catalog, int64_t id)
{
    const WySiteEntry *entry = look_up(catalog, id).entry;
    return entry ? wy_record_copy(&wy_manifest_type, entry->summary) : NULL;
}

/* Manifests. */

static bool unpack_manifests(Contents *contents, const WySiteShard *shard)
{
    if (contents->unpacked_shard == shard)
        return true;
    const char *file = shard->manifests;
    GString *packed = file ? g_hash_table_lookup(contents->manifests, file) : NULL;
    if (!packed) {
        if (!(packed = wy_site_files_bytes(contents->files, file, WY_SITE_PACKED_SUFFIX)))
            return false;
        g_hash_table_insert(contents->manifests, shard->manifests, packed);
    }
    g_autoptr(GString) text = wy_site_unpack(packed);
    g_auto(GStrv) lines = g_strsplit(text ? text->str : "", "\n", (int)shard->entries->len + 1);
    if (g_strv_length(lines) < shard->entries->len)
        return wy_site_files_reject(contents->files, file);
    g_strfreev(contents->unpacked);
    contents->unpacked = g_steal_pointer(&lines);
    contents->unpacked_shard = shard;
    return true;
}

static WyManifest *manifest(const WyCatalog *catalog, int64_t id)
{
    Contents *contents = catalog->context;
    Found found = look_up(catalog, id);
    if (!found.entry || !unpack_manifests(contents, found.shard))
        return NULL;
    g_autoptr(WyManifest) whole =
        wy_record_from_text(&wy_manifest_type, contents->unpacked[found.line], NULL);
    return whole && wy_manifest_is_complete(whole)
               ? g_steal_pointer(&whole)
               : wy_site_files_reject(contents->files, found.shard->manifests);
}

/* Smoke tests. */

static const WySiteTests *tests_on(const WyCatalog *catalog, int64_t id, const char *python)
{
    const WySiteEntry *entry = look_up(catalog, id).entry;
    if (!entry)
        return NULL;
    WY_EACH (const WySiteTests, tests, entry->tests)
        if (wy_equal(tests->python, python))
            return tests;
    return NULL;
}

static WyEvidence *passed_test(const WyCatalog *catalog, int64_t id, const char *python)
{
    const WySiteTests *tests = tests_on(catalog, id, python);
    return tests ? wy_record_copy(&wy_evidence_type, tests->passed) : NULL;
}

static GPtrArray *failed_tests(const WyCatalog *catalog, int64_t id, const char *python)
{
    const WySiteTests *tests = tests_on(catalog, id, python);
    return tests ? g_ptr_array_ref(tests->failed) : wy_record_list(&wy_failed_test_type);
}

/* The resolver goes on to ask for these by their ids, which only their projects can place. */
static GPtrArray *tested_with(const WyCatalog *catalog, const WyWheel *tested)
{
    const WySiteTests *tests =
        tested->evidence ? tests_on(catalog, tested->id, tested->evidence->target.python) : NULL;
    if (!tests)
        return wy_record_list(&wy_wheel_type);
    WY_EACH (const WyWheel, other, tests->tested_with)
        project_named(catalog->context, other->project);
    return g_ptr_array_ref(tests->tested_with);
}

static void bytes_free(void *bytes)
{
    g_string_free(bytes, true);
}

WySiteCatalog *wy_site_catalog_new(WySiteFiles *files, const WySiteIndex *index)
{
    const Contents contents = {
        .files = files,
        .index = index,
        .projects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, wy_site_project_free),
        .places = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .shards = g_hash_table_new_full(NULL, NULL, NULL, wy_site_shard_free),
        .urls = wy_map_new(),
        .manifests = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, bytes_free)};
    const WyCatalog catalog = {.context = g_memdup2(&contents, sizeof contents),
                               .projects = projects,
                               .tags = tags,
                               .torch_pins = torch_pins,
                               .find = find,
                               .wheel = wheel,
                               .manifest = manifest,
                               .summary = summary,
                               .passed_test = passed_test,
                               .failed_tests = failed_tests,
                               .tested_with = tested_with};
    return g_memdup2(&catalog, sizeof catalog);
}

void wy_site_catalog_free(WySiteCatalog *catalog)
{
    Contents *contents = catalog->context;
    g_strfreev(contents->unpacked);
    g_hash_table_unref(contents->manifests);
    g_hash_table_unref(contents->urls);
    g_hash_table_unref(contents->shards);
    g_hash_table_unref(contents->places);
    g_hash_table_unref(contents->projects);
    g_free(contents);
    g_free(catalog);
}

const char *wy_site_catalog_url(const WySiteCatalog *catalog, const char *sha256)
{
    return g_hash_table_lookup(((const Contents *)catalog->context)->urls, sha256);
}
