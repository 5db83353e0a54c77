/* The rows of publish targets: the state of each sync, and a record of each upload. */
#pragma once

#include "wheelyard/protocol/target_report.h"
#include "wheelyard/server/db/store.h"

/* One with no mark says that the file was removed, and so ends its record. */
typedef struct {
    char *path;    /* the file's place in a static site, whatever the target calls it */
    char *mark;    /* the verified content; WY_UPLOAD_SENDING; or "" if it needs a new check */
    char *url;     /* where people fetch it, if it has arrived and that is known */
    char *problem; /* why the target refuses that content */
} WyUploadRecord;
WY_DECLARE_RECORD(WyUploadRecord, wy_upload_record);

#define WY_UPLOAD_SENDING "sending"

/* The configured targets, by name. */
GPtrArray *wy_store_target_reports(WyStore *store);

/* Hides every target, until wy_store_configure_target() names it again. */
void wy_store_unconfigure_targets(WyStore *store);
/*
 * Reads name, kind, place and url, and queues a sync. Upload records of another
 * identity are dropped.
 */
void wy_store_configure_target(WyStore *store, const WyTargetReport *target, const char *identity,
                               const char *wheels_at);

/*
 * Queues a sync that somebody asked for, with refused files to be tried again. With `verify`, every
 * upload is read back. In a copy, this ends the target's pause, and the farm's once it was the
 * last.
 */
void wy_store_queue_target(WyStore *store, const char *name, bool verify);

/* If a sync is due, the count of changes that it will cover; otherwise 0. */
int64_t wy_store_target_due(WyStore *store, const char *name);

/* What a running sync reports. */
typedef struct {
    WyUploadRecord *receipt; /* the record of one upload, or NULL */
    bool progress;           /* that upload is new, so the count of failures starts again */
    int64_t wheels, pending;
    char *service; /* with `wrote_at`: a write that counts against this service's limits */
    int64_t wrote_at;

    /* These are read only from its last report. */
    int64_t quiet_until; /* the end of a rate limit */
    int64_t resume_at;   /* it stopped only because it reached its own limit on writes */
    char *problem;
} WySyncProgress;
WY_DECLARE_RECORD(WySyncProgress, wy_sync_progress);

void wy_store_save_sync_progress(WyStore *store, const char *name, const WySyncProgress *progress);
/* After a problem it backs off, and after `attempts` in a row it gives these changes up. */
void wy_store_end_sync(WyStore *store, const char *name, int64_t changes,
                       const WySyncProgress *last, int64_t attempts);

/* From path to WyUploadRecord. The name may be NULL, which has none. */
GHashTable *wy_store_upload_records(WyStore *store, const char *name);

/* The times of the writes to a service since `since`, less this target's from `own` on; sorted. */
GArray *wy_store_target_writes(WyStore *store, const char *service, int64_t since, const char *name,
                               int64_t own);
