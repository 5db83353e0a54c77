#include "wheelyard/server/db/targets.h"

#include "wheelyard/server/db/db.h"

static const WyField wy_upload_record_fields[] = {
    WY_FIELD(WyUploadRecord, path),
    WY_FIELD(WyUploadRecord, mark),
    WY_FIELD(WyUploadRecord, url),
    WY_FIELD(WyUploadRecord, problem),
    {0},
};
WY_DEFINE_RECORD(WyUploadRecord, wy_upload_record);

static const WyField wy_sync_progress_fields[] = {
    WY_RECORD(WySyncProgress, receipt, wy_upload_record_type),
    WY_FIELD(WySyncProgress, progress),
    WY_FIELD(WySyncProgress, wheels),
    WY_FIELD(WySyncProgress, pending),
    WY_FIELD(WySyncProgress, service),
    WY_FIELD(WySyncProgress, wrote_at),
    WY_FIELD(WySyncProgress, quiet_until),
    WY_FIELD(WySyncProgress, resume_at),
    WY_FIELD(WySyncProgress, problem),
    {0},
};
WY_DEFINE_RECORD(WySyncProgress, wy_sync_progress);

/* Adds :name and :now to the parameters, which may be NULL. */
static json_t *for_target(const char *name, json_t *parameters)
{
    json_t *all = json_pack("{so sI}", "name", wy_json_string(name), "now", wy_store_now());
    json_object_update_new(all, parameters);
    return all;
}

GPtrArray *wy_store_target_reports(WyStore *store)
{
    return wy_db_records(store, "target_reports",
                         for_target(NULL, json_pack("{si}", "limit", WY_MAX_REFUSALS_SHOWN)),
                         &wy_target_report_type);
}

void wy_store_unconfigure_targets(WyStore *store)
{
    wy_db_run(store, "unconfigure_targets", NULL);
}

static void queue(WyStore *store, const char *name)
{
    wy_db_run(store, "drop_refusals", for_target(name, NULL));
    wy_db_run(store, "queue_target", for_target(name, NULL));
}

void wy_store_configure_target(WyStore *store, const WyTargetReport *target, const char *identity,
                               const char *wheels_at)
{
    json_t *row = wy_record_to_json(&wy_target_report_type, target);
    json_object_set_new(row, "identity", wy_json_string(identity));
    json_object_set_new(row, "wheels_at", wy_json_string(wheels_at));
    wy_db_run(store, "drop_stale_uploads", json_incref(row));
    queue(store, target->name); /* a new one starts out queued */
    wy_db_run(store, "configure_target", row);
}

void wy_store_queue_target(WyStore *store, const char *name, bool verify)
{
    wy_db_run(store, "resume_target", for_target(name, NULL));
    wy_db_run(store, "resume_farm", NULL);
    queue(store, name);
    if (verify)
        wy_db_run(store, "unverify_uploads", for_target(name, NULL));
}

int64_t wy_store_target_due(WyStore *store, const char *name)
{
    return wy_db_int(store, "target_due", for_target(name, NULL));
}

void wy_store_save_sync_progress(WyStore *store, const char *name, const WySyncProgress *progress)
{
    g_autoptr(json_t) row = for_target(name, wy_record_to_json(&wy_sync_progress_type, progress));
    wy_db_run(store, "save_sync_progress", json_incref(row));
    if (progress->wrote_at) {
        wy_db_run(store, "forget_old_writes", json_incref(row));
        wy_db_run(store, "note_write", json_incref(row));
    }
    if (!progress->receipt)
        return;
    wy_db_run(store, progress->receipt->mark ? "save_upload_record" : "drop_upload_record",
              for_target(name, wy_record_to_json(&wy_upload_record_type, progress->receipt)));
    wy_db_run(store, "queue_dependent_targets", for_target(name, NULL));
}

void wy_store_end_sync(WyStore *store, const char *name, int64_t changes,
                       const WySyncProgress *last, int64_t attempts)
{
    json_t *end = wy_record_to_json(&wy_sync_progress_type, last);
    json_object_update_new(end, json_pack("{sI sI}", "changes", changes, "attempts", attempts));
    const char *outcome = last->resume_at ? "defer_sync"
                          : last->problem ? "fail_sync"
                                          : "finish_sync";
    wy_db_run(store, outcome, for_target(name, end));
}

GHashTable *wy_store_upload_records(WyStore *store, const char *name)
{
    GHashTable *by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, wy_upload_record_free);
    g_autoptr(GPtrArray) rows =
        wy_db_records(store, "upload_records", for_target(name, NULL), &wy_upload_record_type);
    g_ptr_array_set_free_func(rows, NULL);
    WY_EACH (WyUploadRecord, record, rows)
        g_hash_table_insert(by_path, record->path, record);
    return by_path;
}

GArray *wy_store_target_writes(WyStore *store, const char *service, int64_t since, const char *name,
                               int64_t own)
{
    json_t *which = json_pack("{ss? sI sI}", "service", service, "since", since, "own", own);
    return wy_db_ints(store, "target_writes", for_target(name, which));
}
