/*
 * The way of a cell, as changes to the store. Call each inside a transaction. They need no running
 * coordinator: one finds the jobs that they leave, now or at its next start.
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

/* What the scheduler decides. */

/* Shows the job as running, and settles which of the farm's own wheels its order brings. */
void wy_pipeline_start(WyStore *store, int64_t job);

/* Moves on the cells whose wait for another is over. Returns whether there were any. */
bool wy_pipeline_wake(WyStore *store);

/* Fails the release's cells that wait for another release, when no other is going to run. */
void wy_pipeline_give_up_waiting(WyStore *store, int64_t release);

/* The order for an attempt at the job. */
WyJobSpec *wy_pipeline_job_spec(WyStore *store, int64_t job, int64_t attempt);

/* Ends the job with its result, whose outputs are stored, and moves its cells on. */
void wy_pipeline_finish(WyStore *store, int64_t job, int64_t attempt, const WyResult *result);

/* Where the profile with this key is kept. A build need not upload one that is there. */
char *wy_pipeline_profile_path(const WyStore *store, const char *key);

/* Ends a job that no worker will ever take: a build is skipped, and anything later fails. */
void wy_pipeline_give_up(WyStore *store, int64_t job, const char *reason);
