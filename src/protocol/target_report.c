#include "wheelyard/protocol/target_report.h"

const char *const wy_sync_state_names[] = {"current", "pending", "waiting", "incomplete",
                                           "failed",  "paused",  NULL};

static const WyField wy_target_report_fields[] = {
    WY_FIELD(WyTargetReport, name),
    WY_FIELD(WyTargetReport, kind),
    WY_FIELD(WyTargetReport, place),
    WY_FIELD(WyTargetReport, url),
    WY_ENUM(WyTargetReport, state, wy_sync_state_names),
    WY_FIELD(WyTargetReport, busy),
    WY_FIELD(WyTargetReport, wheels),
    WY_FIELD(WyTargetReport, pending),
    WY_FIELD(WyTargetReport, problem),
    WY_FIELD(WyTargetReport, failures),
    WY_FIELD(WyTargetReport, next_attempt_at),
    WY_FIELD(WyTargetReport, synced_at),
    WY_FIELD(WyTargetReport, refused),
    {0},
};
WY_DEFINE_RECORD(WyTargetReport, wy_target_report);
