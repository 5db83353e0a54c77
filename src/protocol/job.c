#include "wheelyard/protocol/job.h"

#include "wheelyard/protocol/secrets.h"

#include <string.h>

const char *const wy_stage_names[] = {"plan",  "snapshot", "build",   "stamp",
                                      "audit", "smoke",    "publish", NULL};
const char *const wy_fault_names[] = {"none", "package", "torch", "farm", NULL};

bool wy_stage_is_remote(WyStage stage)
{
    return stage == WY_STAGE_BUILD || stage == WY_STAGE_SMOKE;
}

static const WyField wy_sharing_fields[] = {
    WY_FIELD(WySharing, pythons),    WY_FIELD(WySharing, torches), WY_FIELD(WySharing, verify),
    WY_FIELD(WySharing, generation), WY_FIELD(WySharing, cell),    {0},
};
WY_DEFINE_RECORD(WySharing, wy_sharing);

static const WyField wy_job_spec_fields[] = {
    WY_FIELD(WyJobSpec, attempt),
    WY_ENUM(WyJobSpec, stage, wy_stage_names),
    WY_FIELD(WyJobSpec, project),
    WY_STRUCT(WyJobSpec, source, wy_source_spec_type),
    WY_FIELD(WyJobSpec, source_version),
    WY_STRUCT(WyJobSpec, target, wy_build_config_type),
    WY_STRUCT(WyJobSpec, recipe, wy_recipe_type),
    WY_FIELD(WyJobSpec, inputs),
    WY_FIELD(WyJobSpec, wheel),
    WY_FIELD(WyJobSpec, build_tag),
    WY_FIELD(WyJobSpec, profile),
    WY_FIELD(WyJobSpec, left_out_archs),
    WY_FIELD(WyJobSpec, static_links),
    WY_FIELD(WyJobSpec, max_jobs),
    WY_STRUCT(WyJobSpec, sharing, wy_sharing_type),
    WY_FIELD(WyJobSpec, helps),
    {0},
};
WY_DEFINE_RECORD(WyJobSpec, wy_job_spec);

int64_t wy_job_spec_compile_jobs(const WyJobSpec *spec, int64_t cores, int64_t memory,
                                 int64_t slots)
{
    const WyBuildSettings *build = &spec->recipe.build;
    int64_t each = build->memory_per_job ? build->memory_per_job : WY_DEFAULT_MEMORY_PER_JOB;
    int64_t jobs = build->jobs ? build->jobs : MAX(MIN(memory / each, cores) / slots, 1);
    return spec->max_jobs ? MIN(jobs, spec->max_jobs) : jobs;
}

static const WyField wy_environment_fields[] = {
    WY_FIELD(WyEnvironment, python),       WY_FIELD(WyEnvironment, torch),
    WY_FIELD(WyEnvironment, nvcc),         WY_FIELD(WyEnvironment, compiler),
    WY_FIELD(WyEnvironment, glibc),        WY_FIELD(WyEnvironment, toolchain),
    WY_FIELD(WyEnvironment, gpu_archs),    WY_FIELD(WyEnvironment, left_out_archs),
    WY_FIELD(WyEnvironment, static_links), WY_FIELD(WyEnvironment, packages),
    WY_FIELD(WyEnvironment, variables),    WY_FIELD(WyEnvironment, adjustments),
    WY_FIELD(WyEnvironment, reused),       {0},
};
WY_DEFINE_RECORD(WyEnvironment, wy_environment);

static const WyField wy_compiles_fields[] = {
    WY_FIELD(WyCompiles, total),          WY_FIELD(WyCompiles, cache_hits),
    WY_FIELD(WyCompiles, spent_ms),       WY_FIELD(WyCompiles, saved_ms),
    WY_FIELD(WyCompiles, verified),       WY_FIELD(WyCompiles, kernels),
    WY_FIELD(WyCompiles, kernels_shared), {0},
};
WY_DEFINE_RECORD(WyCompiles, wy_compiles);

static const WyField wy_file_group_fields[] = {
    WY_FIELD(WyFileGroup, cuda),
    WY_FIELD(WyFileGroup, files),
    WY_FIELD(WyFileGroup, gpu_archs),
    WY_FIELD(WyFileGroup, flags),
    {0},
};
WY_DEFINE_RECORD(WyFileGroup, wy_file_group);

char *wy_file_group_describe(const WyFileGroup *group)
{
    g_autofree char *archs = wy_strings_join(group->gpu_archs, ", ");
    g_autofree char *flags = wy_text_shell_line(group->flags);
    g_autofree char *files = wy_strings_join(group->files, "\n    ");
    return g_strdup_printf("  %u %s file%s%s%s, with %s\n    %s\n", group->files->len,
                           group->cuda ? "CUDA" : "host", wy_plural(group->files->len),
                           *archs ? " for " : "", archs, *flags ? flags : "no flags", files);
}

static const WyField wy_preflight_fields[] = {
    WY_RECORDS(WyPreflight, groups, wy_file_group_type),
    WY_FIELD(WyPreflight, checked),
    WY_FIELD(WyPreflight, complete),
    {0},
};
WY_DEFINE_RECORD(WyPreflight, wy_preflight);

static const WyField wy_result_fields[] = {
    WY_ENUM(WyResult, fault, wy_fault_names),
    WY_FIELD(WyResult, reason),
    WY_FIELD(WyResult, warnings),
    WY_FIELD(WyResult, inputs),
    WY_FIELD(WyResult, outputs),
    WY_FIELD(WyResult, ruled_out),
    WY_FIELD(WyResult, wheel),
    WY_FIELD(WyResult, peak_memory),
    WY_FIELD(WyResult, cpu_ms),
    WY_FIELD(WyResult, out_of_memory),
    WY_FIELD(WyResult, jobs),
    WY_FIELD(WyResult, revision),
    WY_FIELD(WyResult, source_version),
    WY_FIELD(WyResult, profile),
    WY_RECORD(WyResult, environment, wy_environment_type),
    WY_RECORD(WyResult, compiles, wy_compiles_type),
    WY_FIELD(WyResult, cache_mismatch),
    WY_RECORD(WyResult, preflight, wy_preflight_type),
    WY_RECORD(WyResult, reach, wy_abi_range_type),
    WY_RECORD(WyResult, evidence, wy_evidence_type),
    {0},
};
WY_DEFINE_RECORD(WyResult, wy_result);

void wy_result_set_fault(WyResult *result, WyFault fault, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *reason = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *redacted = wy_text_redact(reason);
    wy_secrets_mask(NULL, redacted, strlen(redacted));
    result->fault = fault;
    wy_take(&result->reason, wy_text_one_line(redacted));
}
