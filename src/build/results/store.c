#include "wheelyard/build/results/store.h"

#include "ccache_remote.h"
#include "entry.h"
#include "farm_cache.h"
#include "wheelyard/build/results/folder.h"
#include "wheelyard/build/results/relay.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define SETTINGS "results.json"
#define TRIM_EVERY_S 600
#define MAX_PATIENCE_S 1800

/* What the stage tells the processes that it starts, which have few of its variables. */
typedef struct {
    char *folder; /* NULL keeps nothing */
    char *relay;  /* the folder of the worker's socket; NULL where there is no farm */
    char *ccache_remote;

    /* For claims. */
    bool helps;
    char *toolchain;
    int64_t files, patience_s;
} Settings;
WY_DECLARE_RECORD(Settings, wy_result_settings);

static const WyField wy_result_settings_fields[] = {
    WY_FIELD(Settings, folder),        WY_FIELD(Settings, relay),
    WY_FIELD(Settings, ccache_remote), WY_FIELD(Settings, helps),
    WY_FIELD(Settings, toolchain),     WY_FIELD(Settings, files),
    WY_FIELD(Settings, patience_s),    {0},
};
WY_DEFINE_RECORD(Settings, wy_result_settings);

struct WyResultStore {
    Settings *settings;
    WyFarmCache *farm;
    WyFarmCache *claim; /* a connection of its own, since its end is the claim's */
};

/* The stage's side. */

/* What a helper must have in common with the worker that links, or its results are of no use. */
static char *toolchain_of(const WyEnvironment *environment)
{
    g_autofree char *text =
        g_strjoin("\n", environment->torch, environment->compiler,
                  environment->toolchain ? environment->toolchain : "", environment->nvcc, NULL);
    return wy_hash_bytes(text, strlen(text));
}

/* To wait for a helper must not be what runs the build into its limits. */
static int64_t patience_of(const WyRecipe *recipe)
{
    int64_t patience = MIN(MAX_PATIENCE_S, wy_recipe_build_timeout(recipe) / 8);
    return recipe->build.silence ? MIN(patience, recipe->build.silence / 4) : patience;
}

/* It looks at every entry, which takes a while on a shared disk. */
static void trim_now_and_then(const char *folder)
{
    g_autofree char *stamp = wy_path(folder, "trimmed");
    if (g_get_real_time() / G_USEC_PER_SEC - wy_tree_lstat(stamp).st_mtim.tv_sec < TRIM_EVERY_S)
        return;
    wy_file_write(stamp, "", 0, NULL);
    wy_cache_folder_trim(folder, &(WyCacheLimits){WY_MAX_RESULTS_BYTES});
}

bool wy_result_store_prepare(WyStageContext *context, GError **error)
{
    if (context->config->no_cache || context->spec->recipe.build.no_cache)
        return true;
    g_autoptr(Settings) settings = wy_result_settings_new();
    g_autofree char *path = wy_stage_path(context, SETTINGS);
    g_autofree char *above = g_path_get_dirname(context->attempt->folder);
    settings->folder = wy_system_cache_path("results");
    trim_now_and_then(settings->folder);
    if (wy_relay_is_in(above)) {
        settings->relay = g_strdup(above);
        settings->ccache_remote = wy_ccache_remote_start(above);
        settings->helps = context->spec->helps;
        settings->toolchain = toolchain_of(context->result->environment);
        settings->patience_s = patience_of(&context->spec->recipe);
    }
    return wy_record_save(&wy_result_settings_type, settings, path, error);
}

bool wy_result_store_expect(WyStageContext *context, int64_t files, GError **error)
{
    g_autofree char *path = wy_stage_path(context, SETTINGS);
    g_autoptr(Settings) settings = wy_record_load(&wy_result_settings_type, path, NULL);
    if (!settings)
        return true;
    settings->files = files;
    return wy_record_save(&wy_result_settings_type, settings, path, error);
}

/* The side of the processes that it starts. */

WyResultStore *wy_result_store_open(const char *root)
{
    g_autofree char *path = wy_path(root, SETTINGS);
    Settings *settings = wy_record_load(&wy_result_settings_type, path, NULL);
    WyResultStore *store = g_new0(WyResultStore, 1);
    store->settings = settings ? settings : wy_result_settings_new();
    store->farm = wy_farm_cache_new(store->settings->relay);
    store->claim = wy_farm_cache_new(store->settings->relay);
    return store;
}

void wy_result_store_close(WyResultStore *store)
{
    wy_farm_cache_free(store->farm);
    wy_farm_cache_free(store->claim);
    wy_result_settings_free(store->settings);
    g_free(store);
}

/* The workspace that is saved for a shell outlives the attempt's port, which another may take. */
void wy_result_store_lead_ccache(const WyResultStore *store)
{
    const Settings *settings = store->settings;
    if (!settings->ccache_remote || !wy_relay_is_in(settings->relay))
        return;
    g_autofree char *remotes =
        g_strjoin(" ", settings->ccache_remote, g_getenv("CCACHE_REMOTE_STORAGE"), NULL);
    g_setenv("CCACHE_REMOTE_STORAGE", remotes, true);
    g_setenv("CCACHE_RESHARE", "1", true); /* the farm may lack what is a hit here */
}

bool wy_result_store_claim(WyResultStore *store, const char *name)
{
    const Settings *settings = store->settings;
    g_autofree char *key = wy_hash_bytes(name, strlen(name));
    return wy_farm_cache_claim(store->claim, key, settings->toolchain, settings->files,
                               settings->patience_s) ||
           !settings->helps;
}

static bool write_plainly(const char *path, const void *data, size_t size)
{
    return g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static void keep_here(const char *folder, const char *key, const GString *entry)
{
    g_autofree char *partial = wy_cache_folder_partial(folder, NULL);
    if (write_plainly(partial, entry->str, entry->len))
        wy_cache_folder_admit(folder, key, partial);
    else
        g_remove(partial);
}

static void keep(WyResultStore *store, const char *key, const GPtrArray *parts)
{
    g_autoptr(GString) entry = store->settings->folder ? wy_entry_pack(parts) : NULL;
    if (!entry)
        return;
    keep_here(store->settings->folder, key, entry);
    wy_farm_cache_put(store->farm, key, entry->str, entry->len);
}

/* The farm may have dropped the entry, or been away when it was made. */
static GPtrArray *find_here(WyResultStore *store, const char *key, guint count)
{
    const char *folder = store->settings->folder;
    g_autofree char *path = folder ? wy_cache_folder_entry(folder, key) : NULL;
    g_autoptr(GString) entry = path ? wy_file_read(path, WY_MAX_CACHE_ENTRY_BYTES, NULL) : NULL;
    GPtrArray *parts = entry ? wy_entry_unpack(entry->str, entry->len, count) : NULL;
    if (!parts)
        return NULL;
    wy_file_touch(path);
    if (!wy_farm_cache_has(store->farm, key))
        wy_farm_cache_put(store->farm, key, entry->str, entry->len);
    return parts;
}

static GPtrArray *find_in_farm(WyResultStore *store, const char *key, guint count)
{
    g_autoptr(GString) entry = wy_farm_cache_get(store->farm, key);
    GPtrArray *parts = entry ? wy_entry_unpack(entry->str, entry->len, count) : NULL;
    if (parts)
        keep_here(store->settings->folder, key, entry);
    return parts;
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
    g_autoptr(GPtrArray) parts = find_here(store, key, paths->len);
    parts = parts ? parts : find_in_farm(store, key, paths->len);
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
    g_autoptr(GPtrArray) parts = find_in_farm(store, key, 1);
    parts = parts ? parts : find_here(store, key, 1);
    size_t size = 0;
    const char *data = parts ? g_bytes_get_data(parts->pdata[0], &size) : NULL;
    return parts ? g_string_new_len(data, (gssize)size) : NULL;
}
