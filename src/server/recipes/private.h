/* What the files of a sync share. Each calls only those that are declared before it here. */
#pragma once

#include "wheelyard/protocol/sync_report.h"
#include "wheelyard/server/db/releases.h"

/* inputs.c: what goes into a cell. Unlike the pipeline's keys, these need no snapshot. */

/* A cell's settings as text, with files named by their content. Each includes the one before. */
typedef struct {
    char *build;  /* those that decide the raw wheel */
    char *result; /* those that decide what is published */
    char *all;    /* with the limits, which can only decide whether it fails */
} WyInputs;
WY_DECLARE_RECORD(WyInputs, wy_inputs);

WyInputs *wy_inputs_of(const WyRecipe *recipe, GHashTable *files);

/* A release's source and files, with what is known of them before or after its snapshot. */
bool wy_inputs_same_source(const WyRelease *a, const WyRelease *b);
/* A hash that changes with the source's commit, version or content. */
char *wy_inputs_source_key(const WyRelease *release);

/* history.c: the cells that were made from a source before. */

typedef struct {
    int64_t id, release, created_at;
    char *name, *recipe, *version, *reason;
    WyCellState state;
    WyFault fault;
    char *yanked;   /* a person's reason */
    bool replaced;  /* installers now get another build of that version */
    bool has_build; /* its raw wheel can be used again */

    const WyInputs *inputs; /* NULL for an import */
} WyEarlierCell;

typedef struct WyHistory WyHistory;

WyHistory *wy_history_new(void); /* an empty one */
/* Includes the imports of `version`. If that is NULL, `any_import` admits those of any. */
WyHistory *wy_history_load(WyStore *store, const WyRelease *wanted, const char *version,
                           bool any_import);
void wy_history_free(WyHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyHistory, wy_history_free)

/* WyEarlierCell, the latest first. */
const GPtrArray *wy_history_cells(const WyHistory *history, const char *name);
/* Every one that has a build. */
const GPtrArray *wy_history_builds(const WyHistory *history);

/* A cell that a recipe wants. */
typedef struct {
    const WyPlannedCell *planned;
    const WyInputs *inputs;
    WyWantedCell *report;
    int64_t cell; /* the row that answers it; 0 while it is missing */
} WyWant;

/* cost.c */

/* Marks the new cells that another build should serve, and estimates the rest. */
void wy_cost_estimate(WyStore *store, const char *project, const WyHistory *history,
                      const GPtrArray *wants);

/* compare.c */

typedef struct {
    const WySubmission *submission;
    WyRecipeReport *report;

    /* These are unset if the report has a problem. */
    WyMatrix *matrix;
    GPtrArray *plan;
    GPtrArray *wants;   /* WyWant */
    GHashTable *inputs; /* by wy_matrix_recipe_id() */
    char *source_key;
} WyComparison;

WyComparison *wy_comparison_new(WyStore *store, const WySubmission *submission, bool retry);
void wy_comparison_free(void *comparison);
