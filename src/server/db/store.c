#include "wheelyard/server/db/db.h"

#include "wheelyard/compat/provenance/key.h"
#include "wheelyard/server/db/compact.h"
#include "wheelyard/server/db/state_folder.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/tree.h"

#include <stdio.h>

#define FIRST_PRIVATE_FORMAT 6

/* Migrations. The database's user_version is how many of schema/NNN-NAME.sql it has had. */

static GPtrArray *migrations(void)
{
    GPtrArray *scripts = g_ptr_array_new();
    for (const WyEmbedded *file = wy_embedded_files; file->name; file++)
        if (g_str_has_prefix(file->name, "schema/0") && g_str_has_suffix(file->name, ".sql"))
            g_ptr_array_add(scripts, (char *)file->data);
    return scripts;
}

static int read_number(void *number, int columns, char **values, char **names)
{
    *(guint *)number = (guint)g_ascii_strtoull(values[0], NULL, 10);
    return 0;
}

static bool read_format(WyStore *store, guint *format, GError **error)
{
    return sqlite3_exec(store->db, "PRAGMA user_version", read_number, format, NULL) == SQLITE_OK ||
           wy_fail(error, WY_ERROR_FAILED, "cannot read the database in %s: %s", store->folder,
                   sqlite3_errmsg(store->db));
}

static bool is_known(const char *folder, guint format, const GPtrArray *scripts, GError **error)
{
    return format <= scripts->len ||
           wy_fail(error, WY_ERROR_FAILED,
                   "%s was written by a newer wheelyard (format %u; this one knows %u); upgrade "
                   "this one",
                   folder, format, scripts->len);
}

/* The first folders of formats 2 and 3 were made before 002-farm.sql was complete. */
static void repair(WyStore *store, guint format)
{
    if (format >= 2 && sqlite3_table_column_metadata(store->db, NULL, "releases", "expired", NULL,
                                                     NULL, NULL, NULL, NULL) != SQLITE_OK)
        wy_db_execute(store, wy_embedded("schema/repair/002-farm.sql")->data);
}

/* The checkpoint brings the new format into the main file, where an older version peeks at it. */
static bool migrate(WyStore *store, const GPtrArray *scripts, guint format, GError **error)
{
    if (format == scripts->len)
        return true;
    for (; format < scripts->len; format++) {
        g_autofree char *set_format = g_strdup_printf("PRAGMA user_version = %u", format + 1);
        wy_store_begin(store);
        repair(store, format);
        wy_db_execute(store, scripts->pdata[format]);
        wy_db_execute(store, set_format);
        if (!wy_store_commit(store, error))
            return false;
    }
    wy_db_execute(store, "PRAGMA wal_checkpoint(FULL)");
    return wy_store_check(store, error);
}

/* Opening. */

static int compare_versions(void *unused, int a_size, const void *a, int b_size, const void *b)
{
    g_autofree char *x = g_strndup(a, (gsize)a_size);
    g_autofree char *y = g_strndup(b, (gsize)b_size);
    return a_size == b_size && g_str_equal(x, y) ? 0 : wy_version_compare(x, y);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static WyStore *store_new(const char *folder)
{
    WyStore *store = g_new0(WyStore, 1);
    store->folder = g_strdup(folder);
    store->closed_jobs = g_array_new(false, false, sizeof(int64_t));
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    return store;
}

static bool connect_to(WyStore *store, const char *path, int flags, GError **error)
{
    if (sqlite3_open_v2(path, &store->db, flags, NULL) != SQLITE_OK)
        return wy_fail(error, WY_ERROR_FAILED, "cannot open %s: %s", path,
                       sqlite3_errmsg(store->db));
    sqlite3_busy_timeout(store->db, WY_BUSY_TIMEOUT_MS);
    sqlite3_create_collation(store->db, "pep440", SQLITE_UTF8, NULL, compare_versions);
    return true;
}

/*
 * Even a reader makes files beside the database. This makes none, since it heeds neither locks nor
 * the write-ahead log, so it may also give too low a format.
 */
static guint peek_at_format(const char *folder, const char *path)
{
    g_autoptr(WyStore) store = store_new(folder);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    guint format = 0;
    if (connect_to(store, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL))
        read_format(store, &format, NULL);
    return format;
}

/* The scratch folder is emptied, so a folder that holds somebody's other files is never taken. */
static bool claim_folder(WyStore *store, GError **error)
{
    g_autofree char *lock = wy_path(store->folder, WY_STATE_LOCK);
    g_autofree char *scratch = wy_path(store->folder, WY_STATE_SCRATCH);
    if (wy_file_exists(store->folder) && !wy_file_is_folder(store->folder))
        return wy_fail(error, WY_ERROR_INPUT, "%s is not a folder", store->folder);
    if (wy_file_exists(scratch) && !wy_file_exists(lock))
        return wy_fail(error, WY_ERROR_INPUT, "%s is not a state folder; name a new or empty one",
                       store->folder);
    if (!wy_folder_make(store->folder, error))
        return false;
    store->lock = wy_lock_take(lock, false, error);
    if (error && g_error_matches(*error, WY_ERROR, WY_ERROR_BUSY))
        wy_setf(&(*error)->message,
                "another wheelyard is at work in %s; wait for it, or give another --state",
                store->folder);
    return store->lock;
}

/* The files' lock is made here, or else a backup by root would make one that gc cannot take. */
static bool lay_out_folder(const WyStore *store, GError **error)
{
    static const char *const stale[] = {WY_STATE_SCRATCH, WY_STATE_ADDRESS, WY_STATE_CHECKSUMS};
    static const char *const folders[] = {WY_STATE_SCRATCH, WY_BLOBS_FOLDER, WY_STATE_TRASH};
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++) {
        g_autofree char *path = wy_path(store->folder, stale[i]);
        wy_tree_remove(path);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = wy_path(store->folder, folders[i]);
        if (!wy_folder_make(path, error))
            return false;
    }
    g_autofree char *files_lock = wy_path(store->folder, WY_STATE_FILES_LOCK);
    G_GNUC_UNUSED g_autoptr(WyLock) made = wy_lock_take(files_lock, false, NULL);
    wy_state_protect_entries(store->folder);
    wy_state_keep_reserve(store->folder, 2 * WY_RESERVE_BYTES);
    return true;
}

/* It is made at once, so that every backup has it. A full disk must still let gc in. */
static bool provide_signing_key(const WyStore *store, GError **error)
{
    g_autofree char *path = wy_path(store->folder, WY_STATE_SIGNING_KEY);
    if (wy_file_exists(path))
        return true;
    bool is_full = wy_state_is_full(store->folder);
    return wy_signer_create(path, is_full ? NULL : error) || is_full;
}

/* The folder itself is closed only once, so that its owner may let a web server through. */
static void protect_folder(const WyStore *store, guint format)
{
    wy_state_protect_entries(store->folder);
    if (format < FIRST_PRIVATE_FORMAT && wy_state_protect(store->folder) && format > 0)
        fprintf(
            stderr,
            "%s is now closed to other users; see docs/operators/backups.md if one must read it.\n",
            store->folder);
}

/* Only a copy has no write-ahead log, so that is begun last, when its targets have been paused. */
static bool prepare_database(WyStore *store, const GPtrArray *scripts, guint format, GError **error)
{
    static const char *const begin_log =
        "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608";
    wy_db_execute(store, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    if (format == 0) {
        wy_db_execute(store, "PRAGMA auto_vacuum = INCREMENTAL");
        wy_db_execute(store, begin_log);
    }
    if (!wy_store_check(store, error) || !migrate(store, scripts, format, error))
        return false;
    if (!wy_db_int(store, "has_write_ahead_log", NULL)) {
        wy_db_run(store, "pause_farm", NULL);
        wy_db_run(store, "pause_targets", NULL);
    }
    wy_db_execute(store, begin_log);
    if (format < scripts->len)
        wy_compact_convert(store);
    return wy_store_check(store, error);
}

static WyStore *open_to_write(const char *folder, const char *path, const GPtrArray *scripts,
                              GError **error)
{
    g_autoptr(WyStore) store = store_new(folder);
    guint format = 0;
    if (!claim_folder(store, error))
        return NULL;
    /* What the last writer left there may be what filled the disk. */
    if (wy_state_is_full(folder)) {
        g_autofree char *scratch = wy_path(folder, WY_STATE_SCRATCH);
        wy_tree_remove(scratch);
        wy_store_empty_trash(store);
    }
    if (!connect_to(store, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error) ||
        !read_format(store, &format, error) || !is_known(folder, format, scripts, error))
        return NULL;

    protect_folder(store, format);
    bool ready = prepare_database(store, scripts, format, error) && lay_out_folder(store, error) &&
                 provide_signing_key(store, error);
    return ready ? g_steal_pointer(&store) : NULL;
}

static WyStore *open_folder(const char *folder, WyStoreAccess access, GError **error)
{
    g_autofree char *path = wy_path(folder, WY_STATE_DATABASE);
    g_autoptr(GPtrArray) scripts = migrations();
    if (!is_known(folder, peek_at_format(folder, path), scripts, error))
        return NULL;
    if (access == WY_STORE_WRITE)
        return open_to_write(folder, path, scripts, error);

    g_autoptr(WyStore) store = store_new(folder);
    bool exists = wy_file_exists(path);
    guint format = 0;
    if (exists &&
        (!connect_to(store, path, SQLITE_OPEN_READONLY, error) ||
         !read_format(store, &format, error) || !is_known(folder, format, scripts, error)))
        return NULL;
    if (format == scripts->len || (exists && access == WY_STORE_COPY))
        return g_steal_pointer(&store);
    if (format > 0)
        return open_to_write(folder, path, scripts, error);

    g_clear_pointer(&store->db, sqlite3_close);
    bool ready = connect_to(store, ":memory:", SQLITE_OPEN_READWRITE, error) &&
                 migrate(store, scripts, 0, error);
    return ready ? g_steal_pointer(&store) : NULL;
}

/* SQLite calls some of the effects of a full disk an I/O error. */
WyStore *wy_store_open(const char *folder, WyStoreAccess access, GError **error)
{
    WyStore *store = open_folder(folder, access, error);
    if (error && g_error_matches(*error, WY_ERROR, WY_ERROR_FAILED) && wy_state_is_full(folder))
        wy_setf(&(*error)->message,
                "%s. Its disk is full: run `wheelyard gc` or, if that fails too, first free a few "
                "MiB by other means",
                (*error)->message);
    return store;
}

void wy_store_close(WyStore *store)
{
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_clear_pointer(&store->lock, wy_lock_release);
    g_clear_error(&store->failure);
    g_array_unref(store->closed_jobs);
    g_free(store->folder);
    g_free(store);
}

char *wy_store_farm(WyStore *store)
{
    return wy_db_string(store, "farm", NULL);
}

int64_t wy_store_now(void)
{
    return g_get_real_time() / 1000;
}

/* Blobs. */

const char *wy_store_folder(const WyStore *store)
{
    return store->folder;
}

char *wy_store_blob_path(const WyStore *store, const char *sha256)
{
    return wy_blob_path(store->folder, sha256);
}

bool wy_store_has_blob(const WyStore *store, const char *sha256)
{
    return wy_blob_exists(store->folder, sha256);
}

void wy_store_link_blob(WyStore *store, const char *sha256, const char *path)
{
    GError *error = NULL;
    if (!wy_blob_link(store->folder, sha256, path, &error))
        wy_store_fail(store, error);
}

char *wy_store_scratch_path(const WyStore *store)
{
    g_autofree char *name = g_uuid_string_random();
    return wy_path(store->folder, WY_STATE_SCRATCH, name);
}

bool wy_store_admit_blob(const WyStore *store, const char *path, const char *sha256, GError **error)
{
    return wy_blob_admit(store->folder, path, sha256, error);
}
