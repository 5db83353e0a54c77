/* One run of a job on one worker, as the API reports it. */
#pragma once

#include "wheelyard/protocol/job.h"

typedef enum {
    WY_OUTCOME_RUNNING,
    WY_OUTCOME_PASSED,
    WY_OUTCOME_FAILED,
    WY_OUTCOME_LOST,
    WY_OUTCOME_CANCELLED,
    WY_OUTCOME_HANDED_OVER, /* its worker had to stop, which is nobody's fault */
} WyOutcome;
extern const char *const wy_outcome_names[];

typedef struct {
    int64_t id;
    char *cell; /* NULL for a snapshot */
    WyStage stage;
    bool helps; /* it only compiles files for another attempt */
    char *worker;
    WyOutcome outcome;
    int64_t started_at, finished_at, log_size;
    WyResult *result;
} WyAttemptReport;
WY_DECLARE_RECORD(WyAttemptReport, wy_attempt_report);
