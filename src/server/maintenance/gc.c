#include "wheelyard/server/maintenance/maintenance.h"

#include "wheelyard/build/results/folder.h"
#include "wheelyard/server/db/compact.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

/* A blob may be this old before a row names it, and a log before anybody has looked at it. */
#define GRACE_MS INT64_C(7200000)
#define LOW_SPACE_BYTES (256 * WY_MIB)

static const WyField wy_gc_limits_fields[] = {
    WY_FIELD_WITH(WyGcLimits, keep, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyGcLimits, max_size, .parse_int = wy_text_parse_size),
    {0},
};
WY_DEFINE_RECORD(WyGcLimits, wy_gc_limits);

static const WyField wy_gc_report_fields[] = {
    WY_FIELD(WyGcReport, releases),
    WY_FIELD(WyGcReport, files),
    WY_FIELD(WyGcReport, freed),
    WY_FIELD(WyGcReport, size),
    WY_FIELD(WyGcReport, slack),
    WY_FIELD(WyGcReport, over),
    {0},
};
WY_DEFINE_RECORD(WyGcReport, wy_gc_report);

/* A blob, the git mirrors or the logs of a release, which gc may remove. */
typedef struct {
    char *path;    /* NULL for a release's logs */
    int64_t size;  /* that its removal frees */
    int64_t ended; /* when the last release that uses it did; 0 if there is none */
} Item;

#define NEVER G_MAXINT64

static void item_clear(void *item)
{
    g_free(((Item *)item)->path);
}

static int oldest_first(const void *a, const void *b)
{
    int64_t x = ((const Item *)a)->ended, y = ((const Item *)b)->ended;
    return x < y ? -1 : x > y;
}

/* Returns the space that they take in all. */
static int64_t measure_blobs(WyStore *store, GArray *items)
{
    g_autoptr(GHashTable) ends = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (sqlite3_stmt *row = wy_db_start(store, "blob_users", NULL); wy_db_step(store, row);)
        g_hash_table_insert(ends, g_strdup((const char *)sqlite3_column_text(row, 0)),
                            g_memdup2(&(int64_t){sqlite3_column_int64(row, 1)}, sizeof(int64_t)));

    int64_t total = 0;
    g_autofree char *folder = wy_path(store->folder, WY_BLOBS_FOLDER);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        const int64_t *ended = g_hash_table_lookup(ends, name);
        Item item = {wy_path(folder, name), .ended = ended ? *ended : 0};
        GStatBuf status = {0};
        g_stat(item.path, &status);
        total += status.st_blocks * S_BLKSIZE;
        item.size = status.st_nlink == 1 ? status.st_blocks * S_BLKSIZE : 0;
        if (status.st_mtime > (wy_store_now() - GRACE_MS) / 1000)
            item.ended = NEVER;
        g_array_append_val(items, item);
    }
    return total;
}

/* Sets `files` to the space that all but the database takes. */
static GArray *measure(WyStore *store, int64_t *files)
{
    GArray *items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    *files = measure_blobs(store, items) + wy_state_size_of_the_rest(store->folder) -
             wy_compact_size_on_disk(store);
    for (sqlite3_stmt *row = wy_db_start(store, "log_sizes", NULL); wy_db_step(store, row);)
        g_array_append_vals(
            items, &(Item){NULL, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 0)}, 1);

    Item mirrors = {wy_path(store->folder, WY_STATE_MIRRORS),
                    wy_state_size_of(store->folder, WY_STATE_MIRRORS),
                    wy_db_int(store, "end_of_git_releases", NULL)};
    g_array_append_val(items, mirrors);
    g_array_sort(items, oldest_first);
    return items;
}

/* For the sake of max_size, the releases that had ended by this time are to expire. */
static int64_t choose_cutoff(const WyGcLimits *limits, const GArray *items, int64_t size)
{
    int64_t now = wy_store_now(), cutoff = 0;
    for (const Item *item = (Item *)items->data; item < (Item *)items->data + items->len; item++) {
        if (limits->max_size && size > limits->max_size && item->ended < now - GRACE_MS)
            cutoff = MAX(cutoff, item->ended);
        size -= item->size;
    }
    return cutoff;
}

/* Runs `statement` for each id that `query` gives, and counts those. Takes the parameters. */
static guint change_rows(WyStore *store, const char *query, json_t *parameters,
                         const char *statement)
{
    g_autoptr(GArray) ids = wy_db_ints(store, query, parameters);
    wy_compact_for_each(store, statement, ids);
    return ids->len;
}

/* The trash is emptied later, which is too late if the next step needs the space. */
static bool discard(const WyStore *store, const char *path)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *place = wy_path(store->folder, WY_STATE_TRASH, name);
    if (!wy_file_exists(path))
        return false;
    if (wy_state_free_space(store->folder) < LOW_SPACE_BYTES || g_rename(path, place) != 0)
        wy_tree_remove(path);
    return !wy_file_exists(path);
}

/* Files go only once no row counts on them, and before the logs, whose removal takes space. */
static guint collect(WyStore *store, const WyGcLimits *limits, int64_t compiles, WyGcReport *report)
{
    int64_t files, database = wy_compact_size_on_disk(store);
    guint expired = change_rows(store, "releases_past_keeping",
                                json_pack("{sI sI}", "keep", limits->keep, "now", wy_store_now()),
                                "expire_release");
    g_autoptr(GArray) items = measure(store, &files);
    files += compiles;
    int64_t cutoff =
        choose_cutoff(limits, items, files + wy_compact_size_in_use(store) + WY_RESERVE_BYTES);
    expired += change_rows(store, "releases_ended_by", json_pack("{sI}", "time", cutoff),
                           "expire_release");
    change_rows(store, "expired_wheels", NULL, "unlist_wheel");
    for (const Item *item = (Item *)items->data; item < (Item *)items->data + items->len; item++) {
        if (store->failure || !item->path || item->ended > cutoff || !discard(store, item->path))
            continue;
        report->files++;
        report->freed += item->size;
        files -= item->size;
    }
    change_rows(store, "expired_logs", NULL, "drop_log");
    wy_compact(store);

    report->releases += expired;
    report->freed += database - wy_compact_size_on_disk(store);
    report->size = files + wy_compact_size_on_disk(store) + WY_RESERVE_BYTES;
    report->slack = MAX(wy_compact_size_on_disk(store) - wy_compact_size_in_use(store), 0);
    report->over = limits->max_size && report->size > limits->max_size;
    return store->failure ? 0 : expired;
}

/* Returns the space that the compile cache then takes. A full disk gets all of it back. */
static int64_t evict_compiles(const WyStore *store, int64_t size, int64_t keep, WyGcReport *report)
{
    g_autofree char *folder = wy_path(store->folder, WY_STATE_COMPILES);
    g_autofree char *trash = wy_path(store->folder, WY_STATE_TRASH);
    WyCacheTrim trim = wy_cache_folder_trim(folder, wy_state_is_full(store->folder)
                                                        ? &(WyCacheLimits){0}
                                                        : &(WyCacheLimits){size, keep, trash});
    report->files += trim.files;
    report->freed += trim.freed;
    return trim.kept;
}

/* The compile cache has a quarter of max_size, but only as far as what must be kept leaves room. */
static void collect_all(WyStore *store, const WyGcLimits *limits, WyGcReport *report)
{
    int64_t share = limits->max_size ? limits->max_size / 4 : G_MAXINT64;
    int64_t compiles = evict_compiles(store, share, limits->keep, report);
    wy_compact_begin(store);
    /* What logs take is only an estimate until they are gone. */
    while (collect(store, limits, compiles, report) && report->over)
        continue;
    wy_compact_end(store);
    if (!report->over || !compiles)
        return;
    int64_t rest = report->size - compiles;
    report->size = rest + evict_compiles(store, limits->max_size - rest, 0, report);
    report->over = report->size > limits->max_size;
}

WyGcReport *wy_maintenance_gc(WyStore *store, const WyGcLimits *limits, GError **error)
{
    g_autofree char *lock_path = wy_path(store->folder, WY_STATE_FILES_LOCK);
    g_autoptr(WyLock) lock = wy_lock_take(lock_path, false, error);
    if (error && g_error_matches(*error, WY_ERROR, WY_ERROR_BUSY))
        wy_set(&(*error)->message, "a backup is being made; try again after it");
    if (!lock)
        return NULL;

    g_autoptr(WyGcReport) report = wy_gc_report_new();
    wy_state_release_reserve(store->folder);
    collect_all(store, limits, report);
    wy_state_keep_reserve(store->folder, WY_RESERVE_BYTES / 8);
    report->freed = MAX(report->freed, 0);
    return wy_store_check(store, error) ? g_steal_pointer(&report) : NULL;
}
