/* The steps of wy_pipeline_submit(), for a caller that chooses the cells itself. */
#pragma once

#include "wheelyard/matrix/fixed.h"
#include "wheelyard/server/db/releases.h"

/* Its matrix, fixed as the submission says. */
WyMatrix *wy_submission_matrix(const WySubmission *submission, GError **error);

/* The release that it would make. Its revision is the commit that was looked up, if one was. */
WyRelease *wy_submission_release(const WySubmission *submission, const WyMatrix *matrix);

/* Makes that release with these cells (WyPlannedCell), and returns its id. On failure it returns 0,
 * and has changed nothing. */
int64_t wy_submission_add(WyStore *store, const WySubmission *submission, const WyMatrix *matrix,
                          const GPtrArray *plan, GError **error);
