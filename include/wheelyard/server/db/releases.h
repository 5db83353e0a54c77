/* The rows of releases and cells. A lookup that finds nothing gives NULL. */
#pragma once

#include "wheelyard/protocol/release_report.h"
#include "wheelyard/server/db/jobs.h"

typedef struct {
    int64_t id;
    char *project;
    WySourceSpec source;
    GHashTable *files; /* each path that the matrix names, to its sha256 */
    bool rebuild;
    bool attached; /* it ends with the `wheelyard build` that made it */
    bool expired;  /* gc has taken its source, its logs and its raw wheels */
    char *snapshot, *revision, *source_version;
    int64_t created_at;
} WyRelease;
WY_DECLARE_RECORD(WyRelease, wy_release);

/* This sets the record's id, as wy_store_add_cell() does. */
void wy_store_add_release(WyStore *store, WyRelease *release, const char *matrix);
void wy_store_save_release(WyStore *store, const WyRelease *release);
/* Gives it precedence over every other release, as a new one has. */
void wy_store_put_release_first(WyStore *store, const WyRelease *release);
/* With id 0, the latest. */
WyRelease *wy_store_release(WyStore *store, int64_t id);
GPtrArray *wy_store_releases(WyStore *store, int64_t limit);
/* Those that are running or held, and each project's latest if it has failed or cancelled cells. */
GPtrArray *wy_store_unsettled_releases(WyStore *store, int64_t limit);
/* The ids of attached releases that still have work: their `build` was killed. */
GArray *wy_store_orphaned_releases(WyStore *store);
/* The project that an attempt worked for. */
char *wy_store_attempt_project(WyStore *store, int64_t attempt);

typedef struct {
    int64_t id, release;
    char *name;
    WyBuildConfig target; /* its torch, CUDA, Python and OS */
    WyRecipe recipe;
    WyCellState state;
    WyStage stage;
    WyFault fault;
    char *reason; /* why it failed, was skipped or waits */
    GPtrArray *notes;
    char *build_key, *key;
    char *raw, *raw_name, *profile;
    int64_t built_by; /* the attempt that made the raw wheel, perhaps in an earlier release */
    char *share_key;
    WyAbiRange *reach;        /* the ABI range of the raw wheel */
    WyBuildConfig *built_for; /* the cell that built the raw wheel; NULL if this one did */
    int64_t wheel;
    bool reused; /* another release had already published its build */

    /* The farm's own wheels that each stage was given, from file names to hashes. */
    GHashTable *build_dependencies, *smoke_dependencies;
    GPtrArray *requires; /* the projects that its job needs */
} WyCell;
WY_DECLARE_RECORD(WyCell, wy_cell);

/* The pipeline saves later changes, with wy_cell_save(). */
void wy_store_add_cell(WyStore *store, WyCell *cell);
WyCell *wy_store_cell(WyStore *store, int64_t id);
GPtrArray *wy_store_cells(WyStore *store, int64_t release);
/* Counts those that are queued or running. */
guint wy_store_unfinished_cells(WyStore *store, int64_t release);
/*
 * Another cell with a raw wheel, the same build key and the same build dependencies; preferably
 * one published under its key.
 */
WyCell *wy_store_earlier_cell(WyStore *store, const WyCell *cell);
