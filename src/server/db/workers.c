#include "wheelyard/server/db/workers.h"

#include "wheelyard/server/db/db.h"

static const WyField wy_job_report_fields[] = {
    WY_FIELD(WyJobReport, id),
    WY_FIELD(WyJobReport, release),
    WY_FIELD(WyJobReport, project),
    WY_FIELD(WyJobReport, cell),
    WY_ENUM(WyJobReport, stage, wy_stage_names),
    WY_FIELD(WyJobReport, reason),
    WY_FIELD(WyJobReport, started_at),
    WY_FIELD(WyJobReport, helps),
    {0},
};
WY_DEFINE_RECORD(WyJobReport, wy_job_report);

static const WyField wy_worker_report_fields[] = {
    WY_FIELD(WyWorkerReport, name),
    WY_FIELD(WyWorkerReport, state),
    WY_FIELD(WyWorkerReport, reason),
    WY_FIELD(WyWorkerReport, drained),
    WY_FIELD(WyWorkerReport, seen_at),
    WY_STRUCT(WyWorkerReport, offer, wy_capabilities_type),
    WY_RECORDS(WyWorkerReport, attempts, wy_job_report_type),
    {0},
};
WY_DEFINE_RECORD(WyWorkerReport, wy_worker_report);

static const WyField wy_count_fields[] = {
    WY_FIELD(WyCount, metric),
    WY_FIELD(WyCount, labels),
    WY_FIELD(WyCount, value),
    {0},
};
WY_DEFINE_RECORD(WyCount, wy_count);

bool wy_name_is_valid(const char *name)
{
    /* Not wy_matches(), which knows only ASCII's letters. */
    return name && g_utf8_validate(name, -1, NULL) &&
           g_regex_match_simple("^[\\p{L}\\p{N}_.@-]{1,128}\\z", name, 0, 0);
}

void wy_store_worker_joined(WyStore *store, const WyCapabilities *capabilities)
{
    wy_db_run(store, "worker_joined",
              json_pack("{sssosI}", "name", capabilities->name, "offer",
                        wy_record_to_json(&wy_capabilities_type, capabilities), "now",
                        wy_store_now()));
}

void wy_store_worker_left(WyStore *store, const char *name)
{
    wy_db_run(store, "worker_left", json_pack("{ss?sI}", "name", name, "now", wy_store_now()));
}

void wy_store_stop_expecting_worker(WyStore *store, const char *name)
{
    wy_db_run(store, "stop_expecting_worker", WY_NAME(name));
}

void wy_store_quarantine_worker(WyStore *store, const char *name, const char *reason)
{
    wy_db_run(store, "quarantine_worker",
              json_pack("{ssso}", "name", name, "reason", wy_json_string(reason)));
}

bool wy_store_drain_worker(WyStore *store, const char *name, bool drained)
{
    return wy_db_int(store, "drain_worker",
                     json_pack("{so sb}", "name", wy_json_string(name), "drained", drained));
}

bool wy_store_forget_worker(WyStore *store, const char *name)
{
    return wy_db_int(store, "forget_worker", WY_NAME(name));
}

WyWorkerStatus wy_store_worker_status(WyStore *store, const char *name)
{
    g_autoptr(WyWorkerReport) row =
        wy_db_record(store, "worker_status", WY_NAME(name), &wy_worker_report_type);
    return (WyWorkerStatus){.drained = row && row->drained, .quarantined = row && row->reason};
}

GPtrArray *wy_store_workers(WyStore *store)
{
    return wy_db_records(store, "workers", NULL, &wy_worker_report_type);
}

GPtrArray *wy_store_queue(WyStore *store, int64_t limit, int64_t *waiting)
{
    *waiting = wy_db_int(store, "queue_length", NULL);
    return wy_db_records(store, "queue", json_pack("{sI}", "limit", limit), &wy_job_report_type);
}

GPtrArray *wy_store_counts(WyStore *store)
{
    return wy_db_records(store, "counts", NULL, &wy_count_type);
}
