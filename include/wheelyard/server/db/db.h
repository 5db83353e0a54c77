/*
 * Runs the statements of the server's .sql files, each of which follows a line with its name. A
 * call takes, and frees, its parameters as JSON. Parameters and columns are named as the fields of
 * the records; a reference that is 0 in C is NULL in SQL. A parameter that is missing is a failure,
 * so pack text that may be NULL, or may not be UTF-8, with wy_json_string().
 */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/formats/record.h"
#include "wheelyard/util/os/system.h"

#include <sqlite3.h>

struct WyStore {
    char *folder;
    WyLock *lock;
    sqlite3 *db;
    GHashTable *statements; /* by name, prepared when first used */
    GError *failure;        /* the first since wy_store_check() */
    GArray *closed_jobs;    /* see wy_store_take_closed_jobs() */
};

#define WY_ID(id) json_pack("{sI}", "id", (json_int_t)(id))

#define WY_NAME(name) json_pack("{so}", "name", wy_json_string(name))

/* For statements with no parameters and no rows. */
void wy_db_execute(WyStore *store, const char *sql);

/* The statement, bound and ready for wy_db_step(); NULL after a failure. */
sqlite3_stmt *wy_db_start(WyStore *store, const char *name, json_t *parameters);
/* Whether there is another row. */
bool wy_db_step(WyStore *store, sqlite3_stmt *statement);

/* Returns the id of the last row that was inserted. */
int64_t wy_db_run(WyStore *store, const char *name, json_t *parameters);

/* Rows as records, by the names of their columns. wy_db_record() gives the first, or NULL. */
GPtrArray *wy_db_records(WyStore *store, const char *name, json_t *parameters,
                         const WyRecordType *type);
void *wy_db_record(WyStore *store, const char *name, json_t *parameters, const WyRecordType *type);

/* The first column: of every row, or of the first. */
GPtrArray *wy_db_strings(WyStore *store, const char *name, json_t *parameters);
GArray *wy_db_ints(WyStore *store, const char *name, json_t *parameters);
char *wy_db_string(WyStore *store, const char *name, json_t *parameters);
int64_t wy_db_int(WyStore *store, const char *name, json_t *parameters);
