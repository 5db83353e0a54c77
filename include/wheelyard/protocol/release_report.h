/* A release as the API exchanges it: what is submitted, and the report on each cell. */
#pragma once

#include "wheelyard/matrix/fixed.h"
#include "wheelyard/protocol/job.h"

typedef struct {
    char *file;        /* the matrix's name, for messages */
    char *matrix;      /* its text */
    char *folder;      /* where it lay, for a git repository given by a relative path */
    GHashTable *files; /* each path that it names, to the sha256 of a blob */
    WyFixed *fixed;    /* what was found for the things that it leaves open; or NULL */
    GPtrArray *only;   /* as wy_matrix_plan() takes it */
    bool rebuild, attached, hold, no_cache;
    bool preflight; /* as if build.preflight were `only` */
    bool verify_cache, reset_cache;
} WySubmission;
WY_DECLARE_RECORD(WySubmission, wy_submission);

typedef enum {
    WY_CELL_QUEUED,
    WY_CELL_RUNNING,
    WY_CELL_PUBLISHED,
    WY_CELL_FAILED,
    WY_CELL_CANCELLED,
    WY_CELL_SKIPPED,
    WY_CELL_HELD, /* it passed, but is in no channel until it is promoted */
} WyCellState;
extern const char *const wy_cell_state_names[];

/* Whether the cell needs no more work, unless somebody retries or promotes it. */
static inline bool wy_cell_is_finished(WyCellState state)
{
    return state != WY_CELL_QUEUED && state != WY_CELL_RUNNING;
}

/* Whether the cell ended with a wheel that passed every stage. */
static inline bool wy_cell_has_passed(WyCellState state)
{
    return state == WY_CELL_PUBLISHED || state == WY_CELL_HELD;
}

/* Milliseconds, summed over each stage's attempts. */
typedef struct {
    int64_t build, stamp, audit, smoke;
} WyStageTimes;

/* A cell as `status` shows it. */
typedef struct {
    char *id, *torch, *cuda, *python, *os, *torch_source, *variant;
    WyCellState state;
    WyStage stage;
    WyFault fault;
    char *reason;
    GPtrArray *notes;
    char *wheel, *sha256, *channel;
    bool reused;
    char *worker;
    int64_t seconds;
    WyStageTimes times;
    char *built_for;     /* the id of the cell whose build it shares */
    int64_t peak_memory; /* of its own last build, as is the next */
    WyCompiles *compiles;

    /* Why installers do not take a published cell's wheel, which `reason` then says in words. */
    bool yanked;
    char *outranked_by; /* the file that they take instead */
} WyCellReport;
WY_DECLARE_RECORD(WyCellReport, wy_cell_report);
