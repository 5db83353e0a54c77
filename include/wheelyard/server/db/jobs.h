/* The rows of jobs, attempts and logs. A lookup that finds nothing gives NULL. */
#pragma once

#include "wheelyard/protocol/attempt_report.h"
#include "wheelyard/server/db/store.h"
#include "wheelyard/server/scheduler/scheduler.h"

void wy_store_add_job(WyStore *store, int64_t release, int64_t cell,
                      const WyJobRequirements *requirements);
/* Its running attempt, if it has one, counts as cancelled. */
void wy_store_close_job(WyStore *store, int64_t id);
/*
 * The ids of those closed since the last call or rollback. wy_dispatch_step() cancels them in the
 * scheduler, so that code which closes a job need not know of one.
 */
GArray *wy_store_take_closed_jobs(WyStore *store);
WyJob *wy_store_job(WyStore *store, int64_t id);
/* The id of the open job of a cell or, for cell 0, of the snapshot; 0 if there is none. */
int64_t wy_store_open_job_of(WyStore *store, int64_t release, int64_t cell);
/* Those with an id above `after`, of one release or, with 0, of all. */
GPtrArray *wy_store_open_jobs(WyStore *store, int64_t after, int64_t release);

int64_t wy_store_last_attempt(WyStore *store);
void wy_store_add_attempt(WyStore *store, int64_t id, int64_t job, const char *worker);
/* An attempt that only helps with its job. No helper outlasts the coordinator that started it. */
void wy_store_add_helper(WyStore *store, int64_t id, int64_t job, const char *worker);
void wy_store_cancel_helpers(WyStore *store);
void wy_store_set_outcome(WyStore *store, int64_t attempt, WyOutcome outcome,
                          const WyResult *result);
/* A release's attempts. With a name, that cell's, with its snapshot and reused build. */
GPtrArray *wy_store_attempts(WyStore *store, int64_t release, const char *name);

int64_t wy_store_log_size(WyStore *store, int64_t attempt);
/* Outside any transaction. Bytes that do not continue the log are ignored, so repeats are safe. */
void wy_store_append_log(WyStore *store, int64_t attempt, int64_t offset, const char *bytes,
                         size_t size);
/* About a megabyte from `offset` on; empty at the end. */
GString *wy_store_read_log(WyStore *store, int64_t attempt, int64_t offset);

/* Secrets. A worker has masked its own; those of the matrix stay visible to maintainers. */

/* Masks an attempt's reason and warnings, which are public, before they are stored. */
void wy_store_mask_result(WyStore *store, int64_t attempt, WyResult *result);
/* These leave only what somebody who is not a maintainer may see. */
void wy_store_make_attempts_public(WyStore *store, GPtrArray *reports);
GString *wy_store_read_public_log(WyStore *store, int64_t attempt, int64_t offset, GError **error);
