/*
 * Environments are mostly links to the same files, so a file counts once, for the most recently
 * used entry that has it. What then fits is kept, and so is whatever an attempt has locked.
 */
#include "wheelyard/worker/commands.h"

#include "wheelyard/build/results/folder.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <sys/stat.h>

#define REMOVED_SUFFIX ".removed"
#define RESULTS_SHARE 4 /* compile results may take this part of the limit */

typedef struct {
    char *path;
    int64_t used_at;
} Item;

static void item_free(void *item)
{
    g_free(((Item *)item)->path);
    g_free(item);
}

static int newest_first(const void *a, const void *b)
{
    int64_t x = ((const Item *)a)->used_at, y = ((const Item *)b)->used_at;
    return x > y ? -1 : x < y;
}

static int64_t measure(const char *path, GHashTable *seen)
{
    return wy_tree_size(path, seen).files;
}

static void gather(GPtrArray *items, const char *cache)
{
    g_autoptr(GPtrArray) kinds = wy_strings_of("envs", "toolkits", "kept", "work", "manifests",
                                               "preflights", "digests", "mirrors", "matrices");
    WY_EACH (const char, kind, kinds) {
        g_autofree char *folder = wy_path(cache, kind);
        g_autoptr(GPtrArray) names = wy_folder_list(folder);
        WY_EACH (const char, name, names) {
            g_autofree char *path = wy_path(folder, name);
            if (g_str_has_suffix(name, REMOVED_SUFFIX))
                wy_tree_remove(path); /* what an interrupted gc left */
            if (g_str_has_suffix(name, REMOVED_SUFFIX) || g_str_has_suffix(name, ".lock"))
                continue;
            Item *item = g_new(Item, 1);
            item->path = g_steal_pointer(&path);
            item->used_at = wy_tree_lstat(item->path).st_mtim.tv_sec;
            g_ptr_array_add(items, item);
        }
    }
    g_autofree char *images = wy_path(cache, "images");
    g_autoptr(GPtrArray) names = wy_folder_list(images);
    WY_EACH (const char, name, names) {
        g_autofree char *image = wy_path(images, name);
        gather(items, image);
    }
}

/* The rename comes first, so that nobody can take half of an entry for a whole one. */
static bool evict(const char *path)
{
    bool is_folder = (wy_tree_lstat(path).st_mode & S_IFMT) == S_IFDIR;
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    g_autofree char *renamed = g_strconcat(path, REMOVED_SUFFIX, NULL);
    g_autoptr(WyLock) lock = is_folder ? wy_lock_take(lock_path, false, NULL) : NULL;
    wy_tree_remove(renamed);
    if ((is_folder && !lock) || rename(path, renamed) != 0)
        return false;
    wy_tree_remove(renamed);
    printf("removed %s\n", path);
    return true;
}

/* Only the one that is inside this cache: any other is the user's. */
static bool clean_uv_cache(const char *folder)
{
    g_autofree char *uv = wy_system_find_uv(NULL);
    g_autoptr(GPtrArray) argv = wy_strings_of(uv, "cache", "clean", "--cache-dir", folder);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SYSTEM);
    g_autofree char *said = uv ? wy_command_output(&(WyCommand){argv, env}, NULL) : NULL;
    if (said)
        printf("removed %s\n", folder);
    return said;
}

void wy_worker_gc(int64_t limit)
{
    g_autofree char *cache = wy_system_cache_path("");
    g_autofree char *compiles = wy_system_cache_path("ccache");
    g_autofree char *results = wy_system_cache_path("results");
    g_autofree char *uv_cache = wy_system_cache_path("uv");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(item_free);
    gather(items, cache);
    wy_list_sort(items, newest_first);

    int64_t total = measure(compiles, seen); /* ccache has a limit of its own */
    total += wy_cache_folder_trim(results, &(WyCacheLimits){limit / RESULTS_SHARE}).kept;
    bool full = false;
    WY_EACH (const Item, item, items) {
        int64_t size = measure(item->path, seen);
        full |= total + size > limit;
        total += full && evict(item->path) ? 0 : size;
    }
    int64_t size = measure(uv_cache, seen);
    full |= total + size > limit;
    total += size && full && clean_uv_cache(uv_cache) ? 0 : size;

    /* A file that was counted for an entry which went may live on in one which had to stay. */
    if (full) {
        g_hash_table_remove_all(seen);
        total = measure(compiles, seen) + measure(results, seen) + measure(uv_cache, seen);
        WY_EACH (const Item, item, items)
            total += measure(item->path, seen);
    }
    g_autofree char *amount = wy_text_size(total);
    printf("the cache holds %s%s\n", amount, total > limit ? "; the excess is in use" : "");
}
