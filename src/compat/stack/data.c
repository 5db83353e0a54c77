#include "wheelyard/compat/stack/data.h"

#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/yaml.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

typedef struct {
    GString *bytes;
    WyDataBundle *bundle; /* NULL if the built-in data is in use */
    char *rules_id;
} Choice;

/* Programs of several versions may share a cache, so each format has a name of its own. */
char *wy_data_bundle_path(void)
{
    return wy_system_cache_path("data-" G_STRINGIFY(WY_DATA_FORMAT) ".bundle");
}

static void pass_over(const char *what, const GError *error)
{
    fprintf(stderr,
            "wheelyard: using the built-in %s, because the downloaded one cannot be read; run "
            "`wheelyard update` (%s)\n",
            what, error->message);
}

static void *choose(void *unused)
{
    static Choice choice;
    g_autofree char *path = wy_data_bundle_path();
    if (!wy_file_exists(path))
        return &choice;

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) bytes = wy_file_read(path, WY_MAX_PAGE_BYTES, &error);
    g_autoptr(WyDataBundle) bundle = bytes ? wy_data_bundle_parse(bytes, &error) : NULL;
    if (!bundle)
        pass_over("data", error);
    if (!bundle || strcmp(bundle->version, wy_built_in_data_version) <= 0)
        return &choice;

    g_autofree char *both = g_strconcat(wy_rules_id, bundle->sha256, NULL);
    g_autofree char *hash = wy_hash_bytes(both, strlen(both));
    choice = (Choice){g_steal_pointer(&bytes), g_steal_pointer(&bundle),
                      g_strndup(hash, strlen(wy_rules_id))};
    return &choice;
}

static const Choice *chosen(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, choose, NULL);
}

const WyDataBundle *wy_data_downloaded(void)
{
    return chosen()->bundle;
}

const char *wy_data_version(void)
{
    return chosen()->bundle ? chosen()->bundle->version : wy_built_in_data_version;
}

const char *wy_data_rules_id(void)
{
    return chosen()->bundle ? chosen()->rules_id : wy_rules_id;
}

WyDataFile wy_data_built_in_file(const char *name)
{
    g_autofree char *path = g_strconcat("data/", name, NULL);
    const WyEmbedded *file = wy_embedded(path);
    return (WyDataFile){.size = (int64_t)file->size, .data = file->data};
}

WyDataFile wy_data_file(const char *name)
{
    const WyDataFile *file = chosen()->bundle ? wy_data_bundle_file(chosen()->bundle, name) : NULL;
    return file ? *file : wy_data_built_in_file(name);
}

void *wy_data_table_parse(const WyDataTable *table, const WyDataFile *file, GError **error)
{
    g_autoptr(WyYaml) root = wy_yaml_parse(table->name, file->data, (size_t)file->size, error);
    if (!root)
        return NULL;
    void *record = wy_record_new(table->type);
    if (wy_yaml_read(root, table->type, record, NULL, error))
        return record;
    wy_record_free(table->type, record);
    return NULL;
}

/* `update` has tried the bundle's table, but perhaps that was another version of the program. */
static void *load(const WyDataTable *table)
{
    g_autoptr(GError) error = NULL;
    WyDataFile file = wy_data_file(table->name);
    void *record = wy_data_table_parse(table, &file, &error);
    if (record)
        return record;
    file = wy_data_built_in_file(table->name);
    if (!(record = wy_data_table_parse(table, &file, NULL)))
        g_error("%s", error->message);
    pass_over(table->name, error);
    return record;
}

const void *wy_data_table(const WyDataTable *table)
{
    static GRecMutex lock; /* checking one table's values may need another table */
    static GHashTable *loaded;
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&lock);
    if (!loaded)
        loaded = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(loaded, table))
        g_hash_table_insert(loaded, (void *)table, load(table));
    return g_hash_table_lookup(loaded, table);
}
