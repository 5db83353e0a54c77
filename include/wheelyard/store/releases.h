/* The rows of releases, cells, jobs, attempts and logs. A lookup that finds nothing gives NULL. */
#pragma once

#include "wheelyard/sched/sched.h"
#include "wheelyard/store/store.h"

typedef struct {
    int64_t id;
    char *project;
    WySourceSpec source;
    GHashTable *files; /* each path that the matrix names, to its sha256 */
    bool rebuild;
    bool attached; /* it ends with the `wheelyard build` that made it */
    char *snapshot, *revision, *source_version;
    int64_t created_at;
} WyRelease;
WY_DECLARE_RECORD(WyRelease, wy_release);

/* These set the record's id. */
void wy_store_add_release(WyStore *store, WyRelease *release, const char *matrix);
void wy_store_save_release(WyStore *store, const WyRelease *release);
/* With id 0, the latest. */
WyRelease *wy_store_release(WyStore *store, int64_t id);
GPtrArray *wy_store_releases(WyStore *store, int64_t limit);
/* The ids of attached releases that still have work: their `build` was killed. */
GArray *wy_store_stranded_releases(WyStore *store);

typedef enum {
    WY_CELL_QUEUED,
    WY_CELL_RUNNING,
    WY_CELL_PUBLISHED, /* this one, and those after it, are ends */
    WY_CELL_FAILED,
    WY_CELL_CANCELLED,
    WY_CELL_SKIPPED,
} WyCellState;
extern const char *const wy_cell_state_names[];

typedef struct {
    int64_t id, release;
    char *name;
    WyTarget target;
    WyRecipe recipe;
    WyCellState state;
    WyStage stage;
    WyFault fault;
    char *reason; /* why it failed, was skipped or waits */
    GPtrArray *notes;
    char *build_key, *key;
    char *raw, *raw_name, *profile;
    int64_t built_by; /* the attempt that made the raw wheel, perhaps in an earlier release */
    int64_t wheel;
    bool reused; /* an earlier release had already published it */
} WyCell;
WY_DECLARE_RECORD(WyCell, wy_cell);

void wy_store_add_cell(WyStore *store, WyCell *cell);
void wy_store_save_cell(WyStore *store, const WyCell *cell);
WyCell *wy_store_cell(WyStore *store, int64_t id);
GPtrArray *wy_store_cells(WyStore *store, int64_t release);
/* Another cell with the same build key and a raw wheel; for choice, one published under its key. */
WyCell *wy_store_earlier_cell(WyStore *store, const WyCell *cell);

/* A cell as `status` shows it. */
typedef struct {
    char *id, *torch, *cuda, *python, *os;
    WyCellState state;
    WyStage stage;
    WyFault fault;
    char *reason;
    GPtrArray *notes;
    char *wheel, *sha256, *channel;
    bool reused;
    char *worker;
    int64_t seconds;
} WyCellReport;
WY_DECLARE_RECORD(WyCellReport, wy_cell_report);

/* With a name, only that cell's. */
GPtrArray *wy_store_cell_reports(WyStore *store, int64_t release, const char *name);

void wy_store_add_job(WyStore *store, int64_t release, int64_t cell, const WyDemand *demand);
/* Its running attempt, if it has one, counts as cancelled. */
void wy_store_close_job(WyStore *store, int64_t id);
WyJob *wy_store_job(WyStore *store, int64_t id);
/* The id of the open job of a cell or, for cell 0, of the snapshot; 0 if there is none. */
int64_t wy_store_open_job_of(WyStore *store, int64_t release, int64_t cell);
/* Those with an id above `after`, of one release or, with 0, of all. */
GPtrArray *wy_store_open_jobs(WyStore *store, int64_t after, int64_t release);

typedef enum {
    WY_OUTCOME_RUNNING,
    WY_OUTCOME_PASSED,
    WY_OUTCOME_FAILED,
    WY_OUTCOME_LOST,
    WY_OUTCOME_CANCELLED,
} WyOutcome;
extern const char *const wy_outcome_names[];

typedef struct {
    int64_t id;
    char *cell; /* NULL for a snapshot */
    WyStage stage;
    char *worker;
    WyOutcome outcome;
    int64_t started_at, finished_at, log_size;
    WyResult *result;
} WyAttemptReport;
WY_DECLARE_RECORD(WyAttemptReport, wy_attempt_report);

int64_t wy_store_last_attempt(WyStore *store);
void wy_store_add_attempt(WyStore *store, int64_t id, int64_t job, const char *worker);
void wy_store_set_outcome(WyStore *store, int64_t attempt, WyOutcome outcome,
                          const WyResult *result);
/* A release's attempts. With a name, those behind that cell: the snapshot and a reused build too.
 */
GPtrArray *wy_store_attempts(WyStore *store, int64_t release, const char *name);

int64_t wy_store_log_size(WyStore *store, int64_t attempt);
/* Outside any transaction. Bytes that do not continue the log are ignored, so repeats are safe. */
void wy_store_append_log(WyStore *store, int64_t attempt, int64_t offset, const char *bytes,
                         size_t size);
/* About a megabyte from `offset` on; empty at the end. */
GString *wy_store_read_log(WyStore *store, int64_t attempt, int64_t offset);
