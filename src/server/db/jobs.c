#include "wheelyard/server/db/jobs.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/limits.h"

void wy_store_add_job(WyStore *store, int64_t release, int64_t cell,
                      const WyJobRequirements *requirements)
{
    wy_db_run(store, "add_job",
              json_pack("{sIsIso}", "release", release, "cell", cell, "demand",
                        wy_record_to_json(&wy_job_requirements_type, requirements)));
}

void wy_store_close_job(WyStore *store, int64_t id)
{
    wy_db_run(store, "close_job", WY_ID(id));
    wy_db_run(store, "cancel_attempts", json_pack("{sIsI}", "id", id, "now", wy_store_now()));
    g_array_append_val(store->closed_jobs, id);
}

GArray *wy_store_take_closed_jobs(WyStore *store)
{
    GArray *closed = store->closed_jobs;
    store->closed_jobs = g_array_new(false, false, sizeof(int64_t));
    return closed;
}

WyJob *wy_store_job(WyStore *store, int64_t id)
{
    return wy_db_record(store, "job", WY_ID(id), &wy_job_type);
}

int64_t wy_store_open_job_of(WyStore *store, int64_t release, int64_t cell)
{
    return wy_db_int(store, "open_job_of", json_pack("{sIsI}", "release", release, "cell", cell));
}

GPtrArray *wy_store_open_jobs(WyStore *store, int64_t after, int64_t release)
{
    return wy_db_records(
        store, "open_jobs",
        json_pack("{sIsIsI}", "after", after, "release", release, "now", wy_store_now()),
        &wy_job_type);
}

int64_t wy_store_last_attempt(WyStore *store)
{
    return wy_db_int(store, "last_attempt", NULL);
}

void wy_store_add_attempt(WyStore *store, int64_t id, int64_t job, const char *worker)
{
    wy_db_run(
        store, "add_attempt",
        json_pack("{sIsIsssI}", "id", id, "job", job, "worker", worker, "now", wy_store_now()));
}

void wy_store_add_helper(WyStore *store, int64_t id, int64_t job, const char *worker)
{
    wy_store_add_attempt(store, id, job, worker);
    wy_db_run(store, "mark_helper", WY_ID(id));
}

void wy_store_cancel_helpers(WyStore *store)
{
    wy_db_run(store, "cancel_helpers", json_pack("{sI}", "now", wy_store_now()));
}

void wy_store_set_outcome(WyStore *store, int64_t attempt, WyOutcome outcome,
                          const WyResult *result)
{
    wy_db_run(store, "set_outcome",
              json_pack("{sIsssosI}", "id", attempt, "outcome", wy_outcome_names[outcome], "result",
                        wy_record_to_json(&wy_result_type, result), "now", wy_store_now()));
}

GPtrArray *wy_store_attempts(WyStore *store, int64_t release, const char *name)
{
    return wy_db_records(store, "attempts",
                         json_pack("{sIso}", "release", release, "name", wy_json_string(name)),
                         &wy_attempt_report_type);
}

int64_t wy_store_log_size(WyStore *store, int64_t attempt)
{
    return wy_db_int(store, "log_size", json_pack("{sI}", "attempt", attempt));
}

void wy_store_append_log(WyStore *store, int64_t attempt, int64_t offset, const char *bytes,
                         size_t size)
{
    if (size == 0 || offset > WY_MAX_LOG_HEAD_BYTES || offset != wy_store_log_size(store, attempt))
        return;
    /* A log is not worth a sync of its own: the commit of its result brings it to disk. */
    wy_db_execute(store, "PRAGMA synchronous = NORMAL");
    sqlite3_stmt *insert = wy_db_start(
        store, "append_log", json_pack("{sI sI sn}", "attempt", attempt, "start", offset, "bytes"));
    if (insert)
        sqlite3_bind_blob64(insert, sqlite3_bind_parameter_index(insert, ":bytes"), bytes, size,
                            SQLITE_TRANSIENT);
    wy_db_step(store, insert);
    sqlite3_exec(store->db, "PRAGMA synchronous = FULL", NULL, NULL, NULL);
}

GString *wy_store_read_log(WyStore *store, int64_t attempt, int64_t offset)
{
    GString *log = g_string_new(NULL);
    json_t *range =
        json_pack("{sIsIsI}", "attempt", attempt, "start", offset, "limit", WY_MAX_CHUNK_BYTES);
    for (sqlite3_stmt *row = wy_db_start(store, "read_log", range); wy_db_step(store, row);) {
        const char *bytes = sqlite3_column_blob(row, 0);
        g_string_append_len(log, bytes, sqlite3_column_bytes(row, 0));
    }
    return log;
}
