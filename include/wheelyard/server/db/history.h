/* What each project's stages have taken, and what that says of the work that is left. */
#pragma once

#include "wheelyard/server/db/jobs.h"

/* Notes an attempt that passed. `warm` says that another cell had filled its compile cache. */
void wy_store_measure(WyStore *store, int64_t attempt, const WyResult *result, bool warm);

typedef struct {
    int64_t seconds, memory; /* the memory of one compile job */
} WyMeasure;
WY_DECLARE_RECORD(WyMeasure, wy_measure);

/* What a stage last took, from cold, for the most similar cell of the project; or NULL. */
WyMeasure *wy_store_measure_of(WyStore *store, const char *project, WyStage stage,
                               const WyBuildConfig *config);

/*
 * When the release should finish, in milliseconds since 1970. It is 0 if nothing is left, if some
 * cell has no worker that can run it, or until one cell of the project has been built.
 */
int64_t wy_store_estimate(WyStore *store, int64_t release);
