#include "wheelyard/build/results/store.h"

#include "entry.h"
#include "wheelyard/build/results/folder.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>

#define SETTINGS "results.json"

/* What the stage tells the processes that it starts, which have few of its variables. */
typedef struct {
    char *folder; /* NULL keeps nothing */
    char *ccache_remote;
} Settings;
WY_DECLARE_RECORD(Settings, wy_result_settings);

static const WyField wy_result_settings_fields[] = {
    WY_FIELD(Settings, folder),
    WY_FIELD(Settings, ccache_remote),
    {0},
};
WY_DEFINE_RECORD(Settings, wy_result_settings);

struct WyResultStore {
    Settings *settings;
};

bool wy_result_store_prepare(WyStageContext *context, GError **error)
{
    if (context->config->no_cache || context->spec->recipe.build.no_cache)
        return true;
    g_autoptr(Settings) settings = wy_result_settings_new();
    g_autofree char *path = wy_stage_path(context, SETTINGS);
    settings->folder = wy_system_cache_path("results");
    return wy_record_save(&wy_result_settings_type, settings, path, error);
}

WyResultStore *wy_result_store_open(const char *root)
{
    g_autofree char *path = wy_path(root, SETTINGS);
    Settings *settings = wy_record_load(&wy_result_settings_type, path, NULL);
    WyResultStore *store = g_new0(WyResultStore, 1);
    store->settings = settings ? settings : wy_result_settings_new();
    return store;
}

void wy_result_store_close(WyResultStore *store)
{
    wy_result_settings_free(store->settings);
    g_free(store);
}

const char *wy_result_store_ccache_remote(const WyResultStore *store)
{
    return store->settings->ccache_remote;
}

bool wy_result_store_claim(WyResultStore *store, const char *name)
{
    return true;
}

static bool write_plainly(const char *path, const void *data, size_t size)
{
    return g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static void keep(WyResultStore *store, const char *key, const GPtrArray *parts)
{
    const char *folder = store->settings->folder;
    g_autoptr(GString) entry = folder ? wy_entry_pack(parts) : NULL;
    g_autofree char *partial = entry ? wy_cache_folder_partial(folder) : NULL;
    if (entry && write_plainly(partial, entry->str, entry->len))
        wy_cache_folder_admit(folder, key, partial);
}

static GPtrArray *find(WyResultStore *store, const char *key, guint count)
{
    const char *folder = store->settings->folder;
    g_autofree char *path = folder ? wy_cache_folder_entry(folder, key) : NULL;
    g_autoptr(GString) entry = path ? wy_file_read(path, WY_MAX_CACHE_ENTRY_BYTES, NULL) : NULL;
    if (!entry)
        return NULL;
    g_utime(path, NULL);
    return wy_entry_unpack(entry->str, entry->len, count);
}

void wy_result_store_put(WyResultStore *store, const char *key, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) parts = wy_entry_parts_new();
    WY_EACH (const char, path, paths) {
        GString *content = wy_file_read(path, WY_MAX_CACHE_ENTRY_BYTES, NULL);
        if (!content)
            return;
        g_ptr_array_add(parts, g_string_free_to_bytes(content));
    }
    keep(store, key, parts);
}

bool wy_result_store_get(WyResultStore *store, const char *key, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) parts = find(store, key, paths->len);
    for (guint i = 0; parts && i < paths->len; i++) {
        size_t size;
        const void *data = g_bytes_get_data(parts->pdata[i], &size);
        if (write_plainly(paths->pdata[i], data, size))
            continue;
        for (guint written = 0; written <= i; written++)
            g_remove(paths->pdata[written]);
        return false;
    }
    return parts;
}

void wy_result_store_write(WyResultStore *store, const char *key, const void *data, size_t size)
{
    g_autoptr(GPtrArray) parts = wy_entry_parts_new();
    g_ptr_array_add(parts, g_bytes_new_static(data, size));
    keep(store, key, parts);
}

GString *wy_result_store_read(WyResultStore *store, const char *key)
{
    g_autoptr(GPtrArray) parts = find(store, key, 1);
    size_t size = 0;
    const char *data = parts ? g_bytes_get_data(parts->pdata[0], &size) : NULL;
    return parts ? g_string_new_len(data, (gssize)size) : NULL;
}
