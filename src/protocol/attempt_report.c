#include "wheelyard/protocol/attempt_report.h"

const char *const wy_outcome_names[] = {"running",   "passed",      "failed", "lost",
                                        "cancelled", "handed_over", NULL};

static const WyField wy_attempt_report_fields[] = {
    WY_FIELD(WyAttemptReport, id),
    WY_FIELD(WyAttemptReport, cell),
    WY_ENUM(WyAttemptReport, stage, wy_stage_names),
    WY_FIELD(WyAttemptReport, helps),
    WY_FIELD(WyAttemptReport, worker),
    WY_ENUM(WyAttemptReport, outcome, wy_outcome_names),
    WY_FIELD(WyAttemptReport, started_at),
    WY_FIELD(WyAttemptReport, finished_at),
    WY_FIELD(WyAttemptReport, log_size),
    WY_RECORD(WyAttemptReport, result, wy_result_type),
    {0},
};
WY_DEFINE_RECORD(WyAttemptReport, wy_attempt_report);
