#include "wheelyard/build/results/folder.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/list.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

#define PARTIAL_FOLDER "partial"
#define ABANDONED_AFTER_S 3600

typedef struct {
    char *path;
    int64_t size, used_at;
} Entry;

char *wy_cache_folder_entry(const char *folder, const char *key)
{
    g_assert(wy_hash_is_valid(key));
    const char prefix[] = {key[0], key[1], 0};
    return wy_path(folder, prefix, key);
}

char *wy_cache_folder_partial(const char *folder, const char *name)
{
    g_autofree char *partial = wy_path(folder, PARTIAL_FOLDER);
    g_autofree char *unique = g_uuid_string_random();
    wy_folder_make(partial, NULL);
    return wy_path(partial, name ? name : unique);
}

bool wy_cache_folder_admit(const char *folder, const char *key, const char *path)
{
    g_autofree char *entry = wy_cache_folder_entry(folder, key);
    g_autofree char *parent = g_path_get_dirname(entry);
    if (wy_folder_make(parent, NULL) && g_rename(path, entry) == 0)
        return true;
    g_remove(path);
    return false;
}

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->path);
}

static int newest_first(const void *a, const void *b)
{
    int64_t x = ((const Entry *)a)->used_at, y = ((const Entry *)b)->used_at;
    return x > y ? -1 : x < y;
}

static void gather(GArray *entries, const char *folder, const char *below)
{
    g_autofree char *parent = wy_path(folder, below);
    g_autoptr(GPtrArray) names = wy_folder_list(parent);
    WY_EACH (const char, name, names) {
        char *path = wy_path(parent, name);
        uv_stat_t status = wy_tree_lstat(path);
        Entry entry = {path, MAX((int64_t)status.st_size, WY_MIN_CACHE_ENTRY_BYTES),
                       (int64_t)status.st_mtim.tv_sec * G_USEC_PER_SEC +
                           status.st_mtim.tv_nsec / 1000};
        g_array_append_val(entries, entry);
    }
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

static bool discard(const char *path, const char *trash)
{
    g_autofree char *name = trash ? g_uuid_string_random() : NULL;
    g_autofree char *place = trash ? wy_path(trash, name) : NULL;
    return (place && g_rename(path, place) == 0) || g_remove(path) == 0;
}

static void trim_entries(WyCacheTrim *trim, GArray *entries, const WyCacheLimits *limits)
{
    int64_t oldest =
        limits->unused_s ? g_get_real_time() / G_USEC_PER_SEC - limits->unused_s : G_MININT64;
    bool full = false;
    g_array_sort(entries, newest_first);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        full |= entry->size > limits->size - trim->kept || entry->used_at / G_USEC_PER_SEC < oldest;
        if (full && discard(entry->path, limits->trash)) {
            trim->freed += entry->size;
            trim->files++;
        } else {
            trim->kept += entry->size;
        }
    }
}

WyCacheTrim wy_cache_folder_trim(const char *folder, const WyCacheLimits *limits)
{
    g_autoptr(GArray) partial = entries_new();
    g_autoptr(GArray) whole = entries_new();
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names)
        gather(g_str_equal(name, PARTIAL_FOLDER) ? partial : whole, folder, name);
    WyCacheTrim trim = {0};
    trim_entries(&trim, partial, &(WyCacheLimits){G_MAXINT64, ABANDONED_AFTER_S, limits->trash});
    trim_entries(&trim, whole, limits);
    return trim;
}
