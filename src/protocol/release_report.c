#include "wheelyard/protocol/release_report.h"

const char *const wy_cell_state_names[] = {"queued",    "running", "published", "failed",
                                           "cancelled", "skipped", "held",      NULL};

static const WyField stage_times_fields[] = {
    WY_FIELD(WyStageTimes, build),
    WY_FIELD(WyStageTimes, stamp),
    WY_FIELD(WyStageTimes, audit),
    WY_FIELD(WyStageTimes, smoke),
    {0},
};
static const WyRecordType stage_times_type = {sizeof(WyStageTimes), stage_times_fields};

static const WyField wy_cell_report_fields[] = {
    WY_FIELD(WyCellReport, id),
    WY_FIELD(WyCellReport, torch),
    WY_FIELD(WyCellReport, cuda),
    WY_FIELD(WyCellReport, python),
    WY_FIELD(WyCellReport, os),
    WY_FIELD(WyCellReport, torch_source),
    WY_FIELD(WyCellReport, variant),
    WY_ENUM(WyCellReport, state, wy_cell_state_names),
    WY_ENUM(WyCellReport, stage, wy_stage_names),
    WY_ENUM(WyCellReport, fault, wy_fault_names),
    WY_FIELD(WyCellReport, reason),
    WY_FIELD(WyCellReport, notes),
    WY_FIELD(WyCellReport, wheel),
    WY_FIELD(WyCellReport, sha256),
    WY_FIELD(WyCellReport, channel),
    WY_FIELD(WyCellReport, reused),
    WY_FIELD(WyCellReport, worker),
    WY_FIELD(WyCellReport, seconds),
    WY_STRUCT(WyCellReport, times, stage_times_type),
    WY_FIELD(WyCellReport, built_for),
    WY_FIELD(WyCellReport, peak_memory),
    WY_RECORD(WyCellReport, compiles, wy_compiles_type),
    WY_FIELD(WyCellReport, yanked),
    WY_FIELD(WyCellReport, outranked_by),
    {0},
};
WY_DEFINE_RECORD(WyCellReport, wy_cell_report);

static const WyField wy_submission_fields[] = {
    WY_FIELD(WySubmission, file),
    WY_FIELD(WySubmission, matrix),
    WY_FIELD(WySubmission, folder),
    WY_FIELD(WySubmission, files),
    WY_RECORD(WySubmission, fixed, wy_fixed_type),
    WY_FIELD(WySubmission, only),
    WY_FIELD(WySubmission, no_cache),
    WY_FIELD(WySubmission, preflight),
    WY_FIELD(WySubmission, verify_cache),
    WY_FIELD(WySubmission, reset_cache),
    WY_FIELD(WySubmission, hold),
    WY_FIELD(WySubmission, rebuild),
    WY_FIELD(WySubmission, attached),
    {0},
};
WY_DEFINE_RECORD(WySubmission, wy_submission);
