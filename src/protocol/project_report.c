#include "wheelyard/protocol/project_report.h"

static const WyField wy_project_settings_fields[] = {
    WY_FIELD(WyProjectSettings, share),
    WY_FIELD(WyProjectSettings, keep),
    {0},
};
WY_DEFINE_RECORD(WyProjectSettings, wy_project_settings);

const char *const wy_coverage_names[] = {"missing",  "published", "failing",
                                         "building", "held",      NULL};

static const WyField wy_cell_counts_fields[] = {
    WY_FIELD(WyCellCounts, published), WY_FIELD(WyCellCounts, failing),
    WY_FIELD(WyCellCounts, building),  WY_FIELD(WyCellCounts, missing),
    WY_FIELD(WyCellCounts, held),      {0},
};
WY_DEFINE_RECORD(WyCellCounts, wy_cell_counts);

void wy_cell_counts_add(WyCellCounts *counts, WyCoverage state)
{
    counts->published += state == WY_COVERAGE_PUBLISHED;
    counts->failing += state == WY_COVERAGE_FAILING;
    counts->building += state == WY_COVERAGE_BUILDING;
    counts->missing += state == WY_COVERAGE_MISSING;
    counts->held += state == WY_COVERAGE_HELD;
}

static const WyField wy_torch_counts_fields[] = {
    WY_FIELD(WyTorchCounts, torch),
    WY_STRUCT(WyTorchCounts, counts, wy_cell_counts_type),
    {0},
};
WY_DEFINE_RECORD(WyTorchCounts, wy_torch_counts);

static const WyField wy_project_cell_fields[] = {
    WY_FIELD(WyProjectCell, id),
    WY_FIELD(WyProjectCell, torch),
    WY_FIELD(WyProjectCell, cuda),
    WY_FIELD(WyProjectCell, python),
    WY_FIELD(WyProjectCell, os),
    WY_FIELD(WyProjectCell, torch_source),
    WY_FIELD(WyProjectCell, variant),
    WY_ENUM(WyProjectCell, state, wy_coverage_names),
    WY_FIELD(WyProjectCell, release),
    WY_ENUM(WyProjectCell, stage, wy_stage_names),
    WY_ENUM(WyProjectCell, fault, wy_fault_names),
    WY_FIELD(WyProjectCell, reason),
    WY_FIELD(WyProjectCell, wheel),
    WY_FIELD(WyProjectCell, sha256),
    WY_FIELD(WyProjectCell, version),
    WY_FIELD(WyProjectCell, imported),
    {0},
};
WY_DEFINE_RECORD(WyProjectCell, wy_project_cell);

static const WyField wy_failed_cell_fields[] = {
    WY_FIELD(WyFailedCell, project),
    WY_FIELD(WyFailedCell, cell),
    WY_FIELD(WyFailedCell, release),
    {0},
};
WY_DEFINE_RECORD(WyFailedCell, wy_failed_cell);

static const WyField wy_failure_group_fields[] = {
    WY_FIELD(WyFailureGroup, cause),
    WY_ENUM(WyFailureGroup, stage, wy_stage_names),
    WY_ENUM(WyFailureGroup, fault, wy_fault_names),
    WY_FIELD(WyFailureGroup, projects),
    WY_RECORDS(WyFailureGroup, cells, wy_failed_cell_type),
    {0},
};
WY_DEFINE_RECORD(WyFailureGroup, wy_failure_group);

static const WyField wy_project_report_fields[] = {
    WY_FIELD(WyProjectReport, name),
    WY_STRUCT(WyProjectReport, settings, wy_project_settings_type),
    WY_FIELD(WyProjectReport, version),
    WY_FIELD(WyProjectReport, wheels),
    WY_FIELD(WyProjectReport, release),
    WY_STRUCT(WyProjectReport, counts, wy_cell_counts_type),
    WY_RECORD(WyProjectReport, compiles, wy_compiles_type),
    WY_RECORDS(WyProjectReport, torches, wy_torch_counts_type),
    WY_RECORDS(WyProjectReport, cells, wy_project_cell_type),
    WY_RECORDS(WyProjectReport, failures, wy_failure_group_type),
    WY_FIELD(WyProjectReport, problems),
    {0},
};
WY_DEFINE_RECORD(WyProjectReport, wy_project_report);

static const WyField wy_farm_report_fields[] = {
    WY_STRUCT(WyFarmReport, counts, wy_cell_counts_type),
    WY_RECORD(WyFarmReport, compiles, wy_compiles_type),
    WY_RECORDS(WyFarmReport, torches, wy_torch_counts_type),
    WY_RECORDS(WyFarmReport, projects, wy_project_report_type),
    WY_RECORDS(WyFarmReport, failures, wy_failure_group_type),
    WY_FIELD(WyFarmReport, problems),
    {0},
};
WY_DEFINE_RECORD(WyFarmReport, wy_farm_report);
