/* The database comes first. Every blob that it names was there before it (I3), and stays so. */
#include "wheelyard/server/maintenance/maintenance.h"

#include "staging.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"

#include <glib/gstdio.h>

#define MAX_CHECKSUMS_BYTES WY_GIB
#define STEPS_BETWEEN_CHECKS 10000

static const WyField wy_copy_report_fields[] = {
    WY_FIELD(WyCopyReport, release),
    WY_FIELD(WyCopyReport, submitted_at),
    WY_FIELD(WyCopyReport, unfinished),
    WY_FIELD(WyCopyReport, tokens),
    WY_FIELD(WyCopyReport, targets),
    WY_FIELD(WyCopyReport, faults),
    {0},
};
WY_DEFINE_RECORD(WyCopyReport, wy_copy_report);

/* Files go by their paths in a state folder. */
typedef struct {
    const WyCopyOptions *options;
    WyStore *store;       /* the new one */
    GHashTable *expected; /* the hashes that the source came with, if it is a copy itself */
    GHashTable *copied;   /* the hashes of what the new one holds */
    GPtrArray *faults;
} Copy;

static void copy_clear(Copy *copy)
{
    g_clear_pointer(&copy->store, wy_store_close);
    g_hash_table_unref(copy->expected);
    g_hash_table_unref(copy->copied);
    g_ptr_array_unref(copy->faults);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

static int is_interrupted(void *copy)
{
    const WyCopyOptions *options = ((Copy *)copy)->options;
    return options->interrupted && options->interrupted(options->context);
}

/* Says whether the copy goes on without the file. */
static bool report_bad_file(Copy *copy, const char *name, const char *what, GError **error)
{
    g_autofree char *path = wy_path(copy->options->from, name);
    const char *how = wy_file_exists(path) ? "damaged" : "missing";
    char *fault = what ? g_strdup_printf("%s, which is %s, is %s", path, what, how)
                       : g_strdup_printf("%s is %s", path, how);
    g_ptr_array_add(copy->faults, fault);
    g_hash_table_remove(copy->expected, name);
    return copy->options->salvage ||
           wy_fail(error, WY_ERROR_FAILED, "%s; put it back, or copy the rest with --salvage",
                   fault);
}

/* Checksums, as sha256sum writes them. */

static bool read_checksums(Copy *copy, GError **error)
{
    g_autofree char *path = wy_path(copy->options->from, WY_STATE_CHECKSUMS);
    if (!wy_file_exists(path))
        return true;
    g_autoptr(GString) text = wy_file_read(path, MAX_CHECKSUMS_BYTES, error);
    g_autoptr(GPtrArray) lines = wy_strings_split(text ? text->str : "", "\n");
    WY_EACH (const char, line, lines) {
        g_autoptr(GPtrArray) parts = wy_captures("^([0-9a-f]{64})  (.+)", line);
        if (!parts)
            return report_bad_file(copy, WY_STATE_CHECKSUMS, NULL, error);
        wy_map_set(copy->expected, parts->pdata[2], parts->pdata[1]);
    }
    return text;
}

/* The settings and the owner's token are left out, since people may change those. */
static bool write_checksums(Copy *copy, const char *folder, GError **error)
{
    g_autofree char *database = wy_path(folder, WY_STATE_DATABASE);
    g_autofree char *path = wy_path(folder, WY_STATE_CHECKSUMS);
    g_autofree char *sha256 = wy_hash_file(database, error);
    if (!sha256)
        return false;
    wy_map_set(copy->copied, WY_STATE_DATABASE, sha256);
    g_hash_table_remove(copy->copied, WY_STATE_CONFIG);
    g_hash_table_remove(copy->copied, WY_STATE_TOKEN);

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) names = wy_map_keys(copy->copied);
    WY_EACH (const char, name, names)
        g_string_append_printf(text, "%s  %s\n", (char *)g_hash_table_lookup(copy->copied, name),
                               name);
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

/* The database. */

/* SQLite finds only the damage that breaks its structure. A hash finds the rest. */
static bool check_source_database(Copy *copy, GError **error)
{
    g_autofree char *path = wy_path(copy->options->from, WY_STATE_DATABASE);
    g_autofree char *expected = g_strdup(g_hash_table_lookup(copy->expected, WY_STATE_DATABASE));
    g_autofree char *actual = expected ? wy_hash_file(path, NULL) : NULL;
    g_hash_table_remove(copy->expected, WY_STATE_DATABASE);
    return wy_equal(actual, expected) || report_bad_file(copy, WY_STATE_DATABASE, NULL, error);
}

static bool copy_database(Copy *copy, WyStore *original, const char *folder, GError **error)
{
    g_autofree char *database = wy_path(folder, WY_STATE_DATABASE);
    sqlite3_progress_handler(original->db, STEPS_BETWEEN_CHECKS, is_interrupted, copy);
    wy_db_run(original, "copy_database", json_pack("{so}", "path", wy_json_string(database)));
    if (!wy_store_check(original, error) ||
        !(copy->store = wy_store_open(folder, WY_STORE_WRITE, error)))
        return false;

    sqlite3_progress_handler(copy->store->db, STEPS_BETWEEN_CHECKS, is_interrupted, copy);
    g_autofree char *fault = wy_db_string(copy->store, "database_faults", NULL);
    if (fault)
        return wy_fail(error, WY_ERROR_FAILED, "the database in %s is damaged: %s",
                       original->folder, fault);
    /* The original goes on to use the next numbers, and its workers must not report them here. */
    wy_db_run(copy->store, "become_another_farm", NULL);
    /* With a write-ahead log it could not be read from a read-only disk. A writer starts one. */
    wy_db_execute(copy->store, "PRAGMA journal_mode = DELETE");
    return wy_store_check(copy->store, error);
}

/* Files. */

typedef struct {
    Copy *copy;
    FILE *file;
    WyHash *hash;
} Stream;

static bool take_piece(const void *data, size_t size, void *context, GError **error)
{
    Stream *stream = context;
    if (is_interrupted(stream->copy))
        return wy_fail(error, WY_ERROR_FAILED, "interrupted");
    wy_hash_add(stream->hash, data, size);
    return wy_file_sink(data, size, stream->file, error);
}

/* One that is absent, or lacks the hash (if one is given), is left for check_files() to judge. */
static bool copy_file(Copy *copy, const char *name, const char *sha256, GError **error)
{
    g_autofree char *from = wy_path(copy->options->from, name);
    g_autofree char *to = wy_path(copy->store->folder, name);
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *scratch = wy_store_scratch_path(copy->store);
    if (!g_file_test(from, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(FILE) file = wy_file_open(scratch, "wb", error);
    g_autoptr(WyHash) hash = wy_hash_new();
    if (!file || !wy_file_stream(from, take_piece, &(Stream){copy, file, hash}, error))
        return false;

    g_autofree char *actual = wy_hash_hex(hash);
    if (sha256 && !g_str_equal(actual, sha256)) {
        wy_map_set(copy->expected, name, sha256);
        g_remove(scratch);
        return true;
    }
    wy_map_set(copy->copied, name, actual);
    return wy_folder_make(folder, error) && wy_file_commit(scratch, to, error);
}

static bool copy_files(Copy *copy, GError **error)
{
    g_autoptr(GPtrArray) blobs = wy_db_strings(copy->store, "blob_users", NULL);
    WY_EACH (const char, sha256, blobs) {
        g_autofree char *name = wy_path(WY_BLOBS_FOLDER, sha256);
        if (wy_hash_is_valid(sha256) && !copy_file(copy, name, sha256, error))
            return false;
    }
    g_autofree char *profiles = wy_path(copy->options->from, WY_STATE_PROFILES);
    g_autoptr(GPtrArray) packs = wy_folder_list(profiles);
    g_autoptr(GPtrArray) names =
        wy_strings_of(WY_STATE_TOKEN, WY_STATE_IDENTITY, WY_STATE_SIGNING_KEY, WY_STATE_CONFIG);
    WY_EACH (const char, pack, packs)
        g_ptr_array_add(names, wy_path(WY_STATE_PROFILES, pack));
    WY_EACH (const char, name, names)
        if (!copy_file(copy, name, g_hash_table_lookup(copy->expected, name), error))
            return false;
    return wy_store_check(copy->store, error);
}

static bool check_files(Copy *copy, GError **error)
{
    WyStore *store = copy->store;
    g_autoptr(GHashTable) needed = wy_map_new();
    for (sqlite3_stmt *row = wy_db_start(store, "needed_blobs", NULL); wy_db_step(store, row);)
        g_hash_table_insert(needed, wy_path(WY_BLOBS_FOLDER, (char *)sqlite3_column_text(row, 0)),
                            g_strdup((char *)sqlite3_column_text(row, 1)));

    g_autoptr(GPtrArray) names = wy_map_keys(needed);
    g_autoptr(GPtrArray) expected = wy_map_keys(copy->expected);
    wy_strings_extend(names, expected);
    wy_strings_sort(names);
    WY_EACH (const char, name, names)
        if (!g_hash_table_contains(copy->copied, name) &&
            !report_bad_file(copy, name, g_hash_table_lookup(needed, name), error))
            return false;
    return wy_store_check(store, error);
}

static void link_wheels(WyStore *store)
{
    for (sqlite3_stmt *row = wy_db_start(store, "named_files", NULL); wy_db_step(store, row);) {
        const char *sha256 = (const char *)sqlite3_column_text(row, 1);
        g_autofree char *path =
            wy_path(store->folder, WY_STATE_WHEELS, (const char *)sqlite3_column_text(row, 0));
        if (wy_store_has_blob(store, sha256))
            wy_store_link_blob(store, sha256, path);
    }
}

static WyCopyReport *fill(Copy *copy, WyStore *original, const char *folder, GError **error)
{
    if (!read_checksums(copy, error) || !check_source_database(copy, error) ||
        !copy_database(copy, original, folder, error) || !copy_files(copy, error) ||
        !check_files(copy, error))
        return NULL;
    link_wheels(copy->store);
    g_autoptr(WyCopyReport) report =
        wy_db_record(copy->store, "copy_report", NULL, &wy_copy_report_type);
    if (!wy_store_check(copy->store, error))
        return NULL;
    wy_strings_extend(report->faults, copy->faults);

    g_autofree char *reserve = wy_path(folder, WY_STATE_RESERVE);
    g_clear_pointer(&copy->store, wy_store_close);
    g_remove(reserve);
    wy_state_protect_entries(folder);
    return write_checksums(copy, folder, error) ? g_steal_pointer(&report) : NULL;
}

WyCopyReport *wy_maintenance_copy(const WyCopyOptions *options, GError **error)
{
    g_autofree char *database = wy_path(options->from, WY_STATE_DATABASE);
    g_autofree char *files_lock = wy_path(options->from, WY_STATE_FILES_LOCK);
    if (!wy_file_exists(database))
        return wy_fail_null(error, WY_ERROR_INPUT, "%s is not a state folder or a backup",
                            options->from);
    g_autoptr(WyStore) original = wy_store_open(options->from, WY_STORE_COPY, error);
    g_autoptr(WyStaging) staging = original ? wy_staging_open(options->to, error) : NULL;
    if (!staging)
        return NULL;

    /* A read-only disk gives no lock, but no gc can run there either. */
    G_GNUC_UNUSED g_autoptr(WyLock) lock = wy_lock_share(files_lock, NULL);
    g_auto(Copy) copy = {.options = options,
                         .expected = wy_map_new(),
                         .copied = wy_map_new(),
                         .faults = wy_strings_new()};
    g_autoptr(WyCopyReport) report = fill(&copy, original, wy_staging_folder(staging), error);
    if (is_interrupted(&copy)) {
        g_clear_error(error);
        return wy_fail_null(error, WY_ERROR_FAILED, "interrupted; nothing was written to %s",
                            options->to);
    }
    return report && wy_staging_commit(staging, error) ? g_steal_pointer(&report) : NULL;
}
