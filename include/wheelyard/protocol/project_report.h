/* Projects as the API exchanges them: their settings, and what became of each of their cells. */
#pragma once

#include "wheelyard/protocol/job.h"

/* What the farm's owner may set. */
typedef struct {
    int64_t share; /* its weight when projects compete for workers; the default is 1 */
    int64_t keep;  /* seconds for which gc keeps its finished releases; 0 for the farm's */
} WyProjectSettings;
WY_DECLARE_RECORD(WyProjectSettings, wy_project_settings);

#define WY_MAX_PROJECT_SHARE 1000

/* Where a cell stands, whichever release last ran it. */
typedef enum {
    WY_COVERAGE_MISSING, /* it is wanted, and nothing fills it or is on the way to */
    WY_COVERAGE_PUBLISHED,
    WY_COVERAGE_FAILING,
    WY_COVERAGE_BUILDING,
    WY_COVERAGE_HELD,
} WyCoverage;
extern const char *const wy_coverage_names[];

typedef struct {
    int64_t published, failing, building, missing, held;
} WyCellCounts;
WY_DECLARE_RECORD(WyCellCounts, wy_cell_counts);

void wy_cell_counts_add(WyCellCounts *counts, WyCoverage state);

typedef struct {
    char *torch; /* "2.13.0", or "2.13.0.nightly" */
    WyCellCounts counts;
} WyTorchCounts;
WY_DECLARE_RECORD(WyTorchCounts, wy_torch_counts);

typedef struct {
    char *id, *torch, *cuda, *python, *os, *torch_source, *variant;
    WyCoverage state;

    /* Of the run that decides its state. `release` is 0 if there has been none. */
    int64_t release;
    WyStage stage;
    WyFault fault;
    char *reason;

    /* The newest wheel that passed here and is not yanked, even if a later run has failed. */
    char *wheel, *sha256, *version;
    bool imported;
} WyProjectCell;
WY_DECLARE_RECORD(WyProjectCell, wy_project_cell);

typedef struct {
    char *project, *cell;
    int64_t release;
} WyFailedCell;
WY_DECLARE_RECORD(WyFailedCell, wy_failed_cell);

/* Failures with one cause. */
typedef struct {
    char *cause; /* their reason, with a star for each part in which they differ */
    WyStage stage;
    WyFault fault;
    GPtrArray *projects;
    GPtrArray *cells; /* WyFailedCell */
} WyFailureGroup;
WY_DECLARE_RECORD(WyFailureGroup, wy_failure_group);

typedef struct {
    char *name;
    WyProjectSettings settings;
    char *version;   /* the newest that is on offer, or NULL */
    int64_t wheels;  /* how many are on offer */
    int64_t release; /* its latest, or 0 */
    WyCellCounts counts;
    WyCompiles *compiles;
    GPtrArray *torches;  /* WyTorchCounts, from the newest */
    GPtrArray *cells;    /* WyProjectCell; empty in the farm's report */
    GPtrArray *failures; /* WyFailureGroup, from the largest; empty in the farm's report */
    GPtrArray *problems; /* with its recipes; empty in the farm's report */
} WyProjectReport;
WY_DECLARE_RECORD(WyProjectReport, wy_project_report);

typedef struct {
    WyCellCounts counts;
    WyCompiles *compiles;
    GPtrArray *torches;  /* WyTorchCounts, from the newest */
    GPtrArray *projects; /* WyProjectReport, by name */
    GPtrArray *failures; /* WyFailureGroup, from the largest */
    GPtrArray *problems; /* with recipes and webhooks */
} WyFarmReport;
WY_DECLARE_RECORD(WyFarmReport, wy_farm_report);
