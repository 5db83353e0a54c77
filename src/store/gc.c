#include "wheelyard/store/upkeep.h"

#include "db.h"
#include "wheelyard/base/file.h"
#include "wheelyard/os/tree.h"

#include <glib/gstdio.h>

/* A blob may be this old before the row that names it is written. */
#define GRACE_S 7200
#define TRASH "trash"

static const WyField wy_gc_limits_fields[] = {
    WY_FIELD_WITH(WyGcLimits, keep, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyGcLimits, max_size, .parse_int = wy_text_parse_size),
    {0},
};
WY_DEFINE_RECORD(WyGcLimits, wy_gc_limits);

static const WyField wy_gc_report_fields[] = {
    WY_FIELD(WyGcReport, releases), WY_FIELD(WyGcReport, files), WY_FIELD(WyGcReport, freed),
    WY_FIELD(WyGcReport, size),     WY_FIELD(WyGcReport, over),  {0},
};
WY_DEFINE_RECORD(WyGcReport, wy_gc_report);

/* Something that takes room until a release has expired, or that no release needs. */
typedef struct {
    char *path; /* NULL for a release's logs */
    int64_t size, release;
} Load;

#define FOR_EVER G_MAXINT64

static void load_clear(void *load)
{
    g_free(((Load *)load)->path);
}

static int oldest_first(const void *a, const void *b)
{
    int64_t x = ((const Load *)a)->release, y = ((const Load *)b)->release;
    return x < y ? -1 : x > y;
}

static int64_t size_of_tree(const char *path)
{
    int64_t size = wy_file_is_folder(path) ? 0 : MAX(wy_file_size(path), 0);
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = wy_path(path, name);
        size += size_of_tree(child);
    }
    return size;
}

static void weigh_blobs(WyStore *store, GArray *loads)
{
    g_autoptr(GHashTable) last_users =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (sqlite3_stmt *row = wy_db_start(store, "blob_users", NULL); wy_db_step(store, row);)
        g_hash_table_insert(last_users, g_strdup((const char *)sqlite3_column_text(row, 0)),
                            g_memdup2(&(int64_t){sqlite3_column_int64(row, 1)}, sizeof(int64_t)));

    g_autofree char *folder = wy_path(store->folder, WY_STATE_BLOBS);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        const int64_t *user = g_hash_table_lookup(last_users, name);
        Load load = {wy_path(folder, name), .release = user ? *user : 0};
        GStatBuf status = {0};
        g_stat(load.path, &status);
        load.size = status.st_size;
        if (status.st_mtime > wy_store_now() / 1000 - GRACE_S)
            load.release = FOR_EVER;
        g_array_append_val(loads, load);
    }
}

static GArray *weigh(WyStore *store)
{
    GArray *loads = g_array_new(false, false, sizeof(Load));
    g_array_set_clear_func(loads, load_clear);
    weigh_blobs(store, loads);
    for (sqlite3_stmt *row = wy_db_start(store, "log_sizes", NULL); wy_db_step(store, row);)
        g_array_append_vals(
            loads, &(Load){NULL, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 0)}, 1);

    Load mirrors = {wy_path(store->folder, WY_STATE_MIRRORS),
                    .release = wy_db_int(store, "last_git_release", NULL)};
    mirrors.size = size_of_tree(mirrors.path);
    g_array_append_val(loads, mirrors);
    g_array_sort(loads, oldest_first);
    return loads;
}

/* The newest release that is to expire, along with those before it. */
static int64_t choose_last(WyStore *store, const WyGcLimits *limits, const GArray *loads,
                           int64_t size)
{
    int64_t before = limits->keep ? wy_store_now() - limits->keep * 1000 : 0;
    int64_t last = wy_db_int(store, "last_release_before", json_pack("{sI}", "time", before));
    for (const Load *load = (Load *)loads->data; load < (Load *)loads->data + loads->len; load++) {
        if (limits->max_size && size > limits->max_size && load->release != FOR_EVER)
            last = MAX(last, load->release);
        size -= load->size;
    }
    return last;
}

static bool discard(const WyStore *store, const char *path)
{
    g_autofree char *trash = wy_path(store->folder, TRASH);
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *place = wy_path(trash, name);
    return wy_folder_make(trash, NULL) && g_rename(path, place) == 0;
}

WyGcReport *wy_store_gc(WyStore *store, const WyGcLimits *limits, GError **error)
{
    g_autoptr(WyLock) lock = wy_store_lock_files(store->folder, false, NULL);
    if (!lock)
        return wy_fail_null(error, WY_ERROR_BUSY, "a backup is being made; try again after it");

    g_autoptr(WyGcReport) report = wy_gc_report_new();
    wy_store_begin(store);
    g_autoptr(GArray) loads = weigh(store);
    report->size = wy_db_int(store, "database_size", NULL);
    for (guint i = 0; i < loads->len; i++)
        report->size += g_array_index(loads, Load, i).path ? g_array_index(loads, Load, i).size : 0;
    int64_t last = choose_last(store, limits, loads, report->size);
    g_autoptr(GArray) expired = wy_db_ints(store, "expire_releases", WY_ID(last));
    wy_db_run(store, "drop_expired_logs", NULL);
    wy_db_run(store, "unlist_expired_wheels", NULL);
    if (!wy_store_commit(store, error))
        return NULL;

    report->releases = expired->len;
    for (const Load *load = (Load *)loads->data; load < (Load *)loads->data + loads->len; load++)
        if (load->release <= last && (!load->path || discard(store, load->path))) {
            report->files += load->path != NULL;
            report->freed += load->size;
        }
    report->size -= report->freed;
    report->over = limits->max_size && report->size > limits->max_size;
    return g_steal_pointer(&report);
}

void wy_store_empty_trash(const WyStore *store)
{
    g_autofree char *trash = wy_path(store->folder, TRASH);
    g_autoptr(GPtrArray) names = wy_folder_list(trash);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(trash, name);
        wy_tree_remove(path);
    }
}
