#include "wheelyard/compat/resolver/memory_catalog.h"

#include "wheelyard/util/formats/version.h"

/* A wheel's id is its place in both lists, from 1. */
typedef struct {
    GPtrArray *wheels, *manifests;
} Contents;

static const GPtrArray *wheels_of(const WyCatalog *catalog)
{
    return ((const Contents *)catalog->context)->wheels;
}

static GPtrArray *distinct(const WyCatalog *catalog, const char *project, size_t offset)
{
    GPtrArray *values = wy_strings_new();
    WY_EACH (const WyWheel, wheel, wheels_of(catalog))
        if (!project || g_str_equal(wheel->project, project))
            wy_strings_add_once(values, G_STRUCT_MEMBER(const char *, wheel, offset));
    return values;
}

static GPtrArray *projects(const WyCatalog *catalog)
{
    return distinct(catalog, NULL, offsetof(WyWheel, project));
}

static GPtrArray *tags(const WyCatalog *catalog, const char *project)
{
    return distinct(catalog, project, offsetof(WyWheel, tags));
}

static GPtrArray *torch_pins(const WyCatalog *catalog, const char *project)
{
    return distinct(catalog, project, offsetof(WyWheel, torch_pin));
}

static int compare_newest_first(const void *a, const void *b)
{
    const WyWheel *x = a, *y = b;
    int order = wy_version_compare(y->version, x->version);
    return order ? order : WY_ORDER(y->id, x->id);
}

static GArray *find(const WyCatalog *catalog, const WyCatalogFilter *filter)
{
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    WY_EACH (WyWheel, wheel, wheels_of(catalog))
        if (g_str_equal(wheel->project, filter->project) &&
            (!filter->tags || wy_strings_has(filter->tags, wheel->tags)) &&
            (!filter->pins || wy_strings_has(filter->pins, wheel->torch_pin)) &&
            !(filter->not_ruled_out && wy_strings_has(wheel->ruled_out, filter->not_ruled_out)))
            g_ptr_array_add(passed, wheel);
    wy_list_sort(passed, compare_newest_first);
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    WY_EACH (const WyWheel, wheel, passed)
        if (!filter->limit || ids->len < filter->limit)
            g_array_append_val(ids, wheel->id);
    return ids;
}

static WyWheel *wheel(const WyCatalog *catalog, int64_t id)
{
    return wy_record_copy(&wy_wheel_type, wy_list_at(wheels_of(catalog), (guint)id - 1));
}

static const WyManifest *manifest_at(const WyCatalog *catalog, int64_t id)
{
    return wy_list_at(((const Contents *)catalog->context)->manifests, (guint)id - 1);
}

static WyManifest *manifest(const WyCatalog *catalog, int64_t id)
{
    return wy_record_copy(&wy_manifest_type, manifest_at(catalog, id));
}

static WyManifest *summary(const WyCatalog *catalog, int64_t id)
{
    if (!manifest_at(catalog, id))
        return NULL;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    WyManifest shallow = *manifest_at(catalog, id);
    shallow.binaries = none;
    return wy_record_copy(&wy_manifest_type, &shallow);
}

static WyEvidence *passed_test(const WyCatalog *catalog, int64_t id, const char *python)
{
    return NULL;
}

static GPtrArray *failed_tests(const WyCatalog *catalog, int64_t id, const char *python)
{
    return wy_record_list(&wy_failed_test_type);
}

static GPtrArray *tested_with(const WyCatalog *catalog, const WyWheel *tested)
{
    return wy_record_list(&wy_wheel_type);
}

WyMemoryCatalog *wy_memory_catalog_new(void)
{
    const Contents contents = {wy_record_list(&wy_wheel_type), wy_record_list(&wy_manifest_type)};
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

void wy_memory_catalog_free(WyMemoryCatalog *catalog)
{
    Contents *contents = catalog->context;
    g_ptr_array_unref(contents->wheels);
    g_ptr_array_unref(contents->manifests);
    g_free(contents);
    g_free(catalog);
}

void wy_memory_catalog_add(WyMemoryCatalog *catalog, WyWheel *added, WyManifest *its_manifest)
{
    Contents *contents = catalog->context;
    char *pin = wy_manifest_torch_pin(its_manifest);
    wy_take(&added->torch_pin, pin ? pin : g_strdup(""));
    g_ptr_array_add(contents->wheels, added);
    g_ptr_array_add(contents->manifests, its_manifest);
    added->id = contents->wheels->len;
}
