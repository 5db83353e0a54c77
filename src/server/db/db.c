#include "wheelyard/server/db/db.h"

#include "wheelyard/util/base/embedded.h"

#include <string.h>

/* SQLite's count of its memory is behind one lock, which would make threads wait for each other. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

void wy_store_fail(WyStore *store, GError *error)
{
    if (store->failure)
        g_error_free(error);
    else
        store->failure = error;
}

static bool check(WyStore *store, int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        wy_store_fail(store, g_error_new(WY_ERROR, WY_ERROR_FAILED, "the database in %s: %s",
                                         store->folder, sqlite3_errmsg(store->db)));
    return !store->failure;
}

void wy_db_execute(WyStore *store, const char *sql)
{
    if (!store->failure)
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

bool wy_store_check(WyStore *store, GError **error)
{
    if (!store->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&store->failure));
    return false;
}

void wy_store_begin(WyStore *store)
{
    wy_db_execute(store, store->lock ? "BEGIN IMMEDIATE" : "BEGIN");
}

int64_t wy_store_changes(const WyStore *store)
{
    return sqlite3_total_changes64(store->db);
}

void wy_store_rollback(WyStore *store)
{
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    g_array_set_size(store->closed_jobs, 0);
}

bool wy_store_commit(WyStore *store, GError **error)
{
    wy_db_execute(store, "COMMIT");
    if (store->failure)
        wy_store_rollback(store);
    return wy_store_check(store, error);
}

static const char *find_sql(const char *name)
{
    g_autofree char *heading = g_strdup_printf("-- name: %s\n", name);
    for (const WyEmbedded *file = wy_embedded_files; file->name; file++) {
        const char *sql = g_str_has_suffix(file->name, ".sql") ? strstr(file->data, heading) : NULL;
        if (sql)
            return sql;
    }
    g_error("no statement is named %s", name);
}

static sqlite3_stmt *prepare(WyStore *store, const char *name)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, name);
    if (statement)
        return statement;
    const char *sql = find_sql(name);
    if (check(store,
              sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
        g_hash_table_insert(store->statements, (char *)name, statement);
    return statement;
}

/* Lists and objects become JSON text. */
static int bind(sqlite3_stmt *statement, int place, const json_t *value)
{
    if (json_is_null(value))
        return sqlite3_bind_null(statement, place);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, place,
                                  json_is_true(value) ? 1 : json_integer_value(value));
    char *text = json_is_string(value) ? g_strdup(json_string_value(value)) : wy_json_text(value);
    return sqlite3_bind_text(statement, place, text, -1, g_free);
}

sqlite3_stmt *wy_db_start(WyStore *store, const char *name, json_t *parameters)
{
    g_autoptr(json_t) owned = parameters;
    sqlite3_stmt *statement = store->failure ? NULL : prepare(store, name);
    for (int place = 1; statement && place <= sqlite3_bind_parameter_count(statement); place++) {
        const char *parameter = sqlite3_bind_parameter_name(statement, place);
        const json_t *value = json_object_get(owned, parameter + 1);
        if (!value)
            wy_store_fail(store, g_error_new(WY_ERROR, WY_ERROR_FAILED,
                                             "the statement %s was not given %s; this is a bug in "
                                             "wheelyard",
                                             name, parameter));
        if (!value || !check(store, bind(statement, place, value)))
            return NULL;
    }
    return statement;
}

bool wy_db_step(WyStore *store, sqlite3_stmt *statement)
{
    if (!statement)
        return false;
    int status = sqlite3_step(statement);
    if (check(store, status) && status == SQLITE_ROW)
        return true;
    sqlite3_reset(statement);
    return false;
}

int64_t wy_db_run(WyStore *store, const char *name, json_t *parameters)
{
    for (sqlite3_stmt *statement = wy_db_start(store, name, parameters);
         wy_db_step(store, statement);)
        continue;
    return sqlite3_last_insert_rowid(store->db);
}

static json_t *column_to_json(sqlite3_stmt *row, int column, WyFieldKind kind, GError **error)
{
    if (kind == WY_FIELD_INT)
        return json_integer(sqlite3_column_int64(row, column));
    if (kind == WY_FIELD_BOOL)
        return json_boolean(sqlite3_column_int(row, column));
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (!text || kind == WY_FIELD_STRING || kind == WY_FIELD_ENUM)
        return wy_json_string(text);
    return wy_json_parse(text, strlen(text), error);
}

static void *read_record(WyStore *store, sqlite3_stmt *row, const WyRecordType *type)
{
    void *record = wy_record_new(type);
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const WyField *field = type->fields;
        while (field->name && !g_str_equal(field->name, sqlite3_column_name(row, column)))
            field++;
        GError *error = NULL;
        g_autoptr(json_t) value =
            field->name ? column_to_json(row, column, field->kind, &error) : NULL;
        if (error || !wy_field_from_json(field, record, value, &error)) {
            error->code = WY_ERROR_FAILED;
            g_prefix_error(&error, "the database in %s is damaged: ", store->folder);
            wy_store_fail(store, error);
        }
    }
    return record;
}

GPtrArray *wy_db_records(WyStore *store, const char *name, json_t *parameters,
                         const WyRecordType *type)
{
    GPtrArray *records = wy_record_list(type);
    for (sqlite3_stmt *row = wy_db_start(store, name, parameters); wy_db_step(store, row);)
        g_ptr_array_add(records, read_record(store, row, type));
    if (store->failure)
        g_ptr_array_set_size(records, 0);
    return records;
}

void *wy_db_record(WyStore *store, const char *name, json_t *parameters, const WyRecordType *type)
{
    g_autoptr(GPtrArray) records = wy_db_records(store, name, parameters, type);
    return records->len ? g_ptr_array_steal_index(records, 0) : NULL;
}

GPtrArray *wy_db_strings(WyStore *store, const char *name, json_t *parameters)
{
    GPtrArray *strings = wy_strings_new();
    for (sqlite3_stmt *row = wy_db_start(store, name, parameters); wy_db_step(store, row);)
        wy_strings_add(strings, (const char *)sqlite3_column_text(row, 0));
    return strings;
}

GArray *wy_db_ints(WyStore *store, const char *name, json_t *parameters)
{
    GArray *numbers = g_array_new(false, false, sizeof(int64_t));
    for (sqlite3_stmt *row = wy_db_start(store, name, parameters); wy_db_step(store, row);)
        g_array_append_vals(numbers, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    return numbers;
}

char *wy_db_string(WyStore *store, const char *name, json_t *parameters)
{
    g_autoptr(GPtrArray) strings = wy_db_strings(store, name, parameters);
    return strings->len ? g_ptr_array_steal_index(strings, 0) : NULL;
}

int64_t wy_db_int(WyStore *store, const char *name, json_t *parameters)
{
    g_autoptr(GArray) numbers = wy_db_ints(store, name, parameters);
    return numbers->len ? g_array_index(numbers, int64_t, 0) : 0;
}
