/*
 * Moves cells through their stages, by changing the store. Call each function inside a transaction.
 * No coordinator need be running: it finds the new jobs at once, or at its next start.
 */
#pragma once

#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/pipeline/cell_state.h"

/* What people ask for. */

/* Returns the new release's id, or 0. */
int64_t wy_pipeline_submit(WyStore *store, const WySubmission *submission, GError **error);

/* A release of one cell that audits and smoke-tests an imported wheel, whose blob is stored. */
int64_t wy_pipeline_test_import(WyStore *store, WyWheel *wheel, const WyBuildConfig *config,
                                const GPtrArray *skip_load, GError **error);

/*
 * These take the cells whose ids match any of `patterns`, or all if there is none, and count those
 * that they changed.
 */
guint wy_pipeline_cancel(WyStore *store, int64_t release, const GPtrArray *patterns,
                         const char *reason);

/*
 * Goes on from where each cell stopped, if `from` is WY_STAGE_PLAN. With a later stage, it takes
 * the cells that got that far back to it, and published ones too if a pattern names them.
 */
guint wy_pipeline_retry(WyStore *store, int64_t release, const GPtrArray *patterns, WyStage from);

/* The WyCellReport of each cell of a release or, with a name, of that cell alone. */
GPtrArray *wy_pipeline_cell_reports(WyStore *store, int64_t release, const char *name);

/* What the coordinator needs to run an attempt. */

WyJobSpec *wy_pipeline_job_spec(WyStore *store, int64_t job, int64_t attempt);

/* Where the profile with this key is stored. A build need not upload one that is there. */
char *wy_pipeline_profile_path(const WyStore *store, const char *key);
