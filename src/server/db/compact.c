#include "wheelyard/server/db/compact.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/state_folder.h"
#include "wheelyard/util/base/file.h"

#define PAGE_BYTES 4096
#define PAGES_PER_ROW 4 /* that changing one may touch */
#define SMALLEST_STEP (64 * WY_KIB)
#define LARGEST_STEP (16 * WY_MIB)
#define READER_TIMEOUT_MS 2000

/* Some builds of SQLite write zeros over all that is deleted, which needs as much space again. */
void wy_compact_begin(WyStore *store)
{
    wy_db_execute(store, "PRAGMA secure_delete = FAST; PRAGMA wal_autocheckpoint = 0");
    sqlite3_busy_timeout(store->db, READER_TIMEOUT_MS);
}

void wy_compact_end(WyStore *store)
{
    sqlite3_exec(store->db, "PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 1000", NULL,
                 NULL, NULL);
    sqlite3_busy_timeout(store->db, WY_BUSY_TIMEOUT_MS);
}

static int64_t step_bytes(const WyStore *store)
{
    int64_t share = wy_state_free_space(store->folder) / 4;
    return CLAMP(share, SMALLEST_STEP, LARGEST_STEP);
}

/*
 * Says whether readers let it. A checkpoint that has to lengthen the database could take the last
 * space and still fail, so that one is left until the database has shrunk.
 */
static bool empty_log(WyStore *store)
{
    g_autofree char *path = wy_path(store->folder, WY_STATE_DATABASE);
    int64_t growth = wy_db_int(store, "database_length", NULL) - wy_file_size(path);
    if (store->failure || growth > wy_state_free_space(store->folder))
        return !store->failure;
    return sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) ==
           SQLITE_OK;
}

void wy_compact_for_each(WyStore *store, const char *statement, const GArray *ids)
{
    bool can_checkpoint = true;
    for (guint done = 0; done < ids->len && !store->failure;) {
        int64_t step = step_bytes(store);
        guint end = MIN(ids->len, done + (guint)(step / PAGE_BYTES / PAGES_PER_ROW));
        if (can_checkpoint && wy_state_size_of(store->folder, WY_STATE_DATABASE "-wal") > step)
            can_checkpoint = empty_log(store);
        GError *error = NULL;
        wy_store_begin(store);
        for (; done < end; done++)
            wy_db_run(store, statement, WY_ID(g_array_index(ids, int64_t, done)));
        if (!wy_store_commit(store, &error))
            wy_store_fail(store, error);
    }
}

/* The rows pass through a temporary file and the write-ahead log. Filling either is harmless. */
void wy_compact_convert(WyStore *store)
{
    if (!wy_db_int(store, "can_shrink", NULL) && empty_log(store) &&
        wy_compact_size_in_use(store) < wy_state_free_space(store->folder)) {
        sqlite3_exec(store->db, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", NULL, NULL, NULL);
        empty_log(store);
    }
}

void wy_compact(WyStore *store)
{
    wy_compact_convert(store);
    while (empty_log(store) && wy_db_int(store, "pages_to_return", NULL)) {
        g_autofree char *step = g_strdup_printf("PRAGMA incremental_vacuum(%d)",
                                                (int)(step_bytes(store) / PAGE_BYTES / 2));
        wy_db_execute(store, step);
    }
}

int64_t wy_compact_size_on_disk(const WyStore *store)
{
    return wy_state_size_of(store->folder, WY_STATE_DATABASE) +
           wy_state_size_of(store->folder, WY_STATE_DATABASE "-wal");
}

int64_t wy_compact_size_in_use(WyStore *store)
{
    return wy_db_int(store, "database_size", NULL);
}
