#include "wheelyard/build/results/folder.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/list.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

#define PARTIAL_FOLDER "partial"
#define ABANDONED_AFTER_S 3600
#define BLOCK_BYTES 4096 /* what even the smallest file takes */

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

char *wy_cache_folder_partial(const char *folder)
{
    g_autofree char *partial = wy_path(folder, PARTIAL_FOLDER);
    g_autofree char *name = g_uuid_string_random();
    g_mkdir_with_parents(partial, 0777);
    return wy_path(partial, name);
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
        Entry entry = {path, MAX((int64_t)status.st_size, BLOCK_BYTES),
                       status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000};
        g_array_append_val(entries, entry);
    }
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

static void settle(WyCacheTrim *trim, const Entry *entry, bool goes, bool dry_run)
{
    *(goes && (dry_run || g_remove(entry->path) == 0) ? &trim->removed : &trim->kept) +=
        entry->size;
}

WyCacheTrim wy_cache_folder_trim(const char *folder, int64_t limit, bool dry_run)
{
    g_autoptr(GArray) partial = entries_new(), whole = entries_new();
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names)
        gather(g_str_equal(name, PARTIAL_FOLDER) ? partial : whole, folder, name);
    g_array_sort(whole, newest_first);

    WyCacheTrim trim = {0};
    bool full = false;
    for (guint i = 0; i < whole->len; i++) {
        const Entry *entry = &g_array_index(whole, Entry, i);
        full |= trim.kept + entry->size > limit;
        settle(&trim, entry, full, dry_run);
    }
    int64_t long_ago = g_get_real_time() - (int64_t)ABANDONED_AFTER_S * G_USEC_PER_SEC;
    for (guint i = 0; i < partial->len; i++) {
        const Entry *entry = &g_array_index(partial, Entry, i);
        settle(&trim, entry, entry->used_at < long_ago, dry_run);
    }
    return trim;
}
