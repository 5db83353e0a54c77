/* The workers that the farm has known, what each is doing, and what waits for one. */
#pragma once

#include "wheelyard/server/db/jobs.h"

/* The names of workers, tokens and pools. */
bool wy_name_is_valid(const char *name);
#define WY_NAME_RULE "up to 128 letters, digits, \".\", \"_\", \"@\" and \"-\""

/* A job, with its attempt if it is running. */
typedef struct {
    int64_t id; /* the attempt's; 0 while it waits */
    int64_t release;
    char *project, *cell;
    WyStage stage;
    char *reason; /* why it waits; NULL if only for a free worker */
    int64_t started_at;
    bool helps; /* it compiles some files for another worker's attempt */
} WyJobReport;
WY_DECLARE_RECORD(WyJobReport, wy_job_report);

typedef struct {
    char *name;
    char *state;  /* idle, busy, drained, quarantined or away */
    char *reason; /* for its quarantine */
    bool drained;
    int64_t seen_at;      /* when it last joined or left */
    WyCapabilities offer; /* its capabilities */
    GPtrArray *attempts;  /* WyJobReport */
} WyWorkerReport;
WY_DECLARE_RECORD(WyWorkerReport, wy_worker_report);

void wy_store_worker_joined(WyStore *store, const WyCapabilities *capabilities);
/* With no name, all of them. */
void wy_store_worker_left(WyStore *store, const char *name);
/* Its absence is no cause for an alert, until it has joined again. */
void wy_store_stop_expecting_worker(WyStore *store, const char *name);
/* With no reason, its quarantine ends. */
void wy_store_quarantine_worker(WyStore *store, const char *name, const char *reason);

/* These say whether there is such a worker. Undraining also ends a quarantine. */
bool wy_store_drain_worker(WyStore *store, const char *name, bool drained);
/* Only one that is away. */
bool wy_store_forget_worker(WyStore *store, const char *name);

WyWorkerStatus wy_store_worker_status(WyStore *store, const char *name);
GPtrArray *wy_store_workers(WyStore *store);

/* The first of the jobs that wait for a worker, and how many there are in all. */
GPtrArray *wy_store_queue(WyStore *store, int64_t limit, int64_t *waiting);

/* A line of Prometheus's text format. */
typedef struct {
    char *metric, *labels;
    int64_t value;
} WyCount;
WY_DECLARE_RECORD(WyCount, wy_count);

/* How many cells, jobs, attempts, workers and wheels there are, of each kind. */
GPtrArray *wy_store_counts(WyStore *store);
