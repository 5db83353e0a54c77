/* The small steps that move a cell: queueing a stage's job, and adopting another cell's work. */
#include "private.h"

#include "wheelyard/server/db/history.h"

/* Until a build has been measured. Only their order matters. */
#define CPU_BUILD_S 60
#define BUILD_S_PER_ARCH 300
#define USUAL_ARCHS 6

static void require_for_build(WyJobRequirements *requirements, const WyCell *cell)
{
    const WyBuildSettings *build = &cell->recipe.build;
    int64_t archs = build->gpu_archs->len ? build->gpu_archs->len : USUAL_ARCHS;
    requirements->toolkit = g_strdup(build->toolkit);
    requirements->glibc = g_strdup(build->glibc);
    wy_strings_extend(requirements->labels, build->labels);
    requirements->family = build->no_cache ? NULL : wy_keys_cache_group(cell);
    requirements->seconds =
        wy_build_config_has_cuda(&cell->target) ? archs * BUILD_S_PER_ARCH : CPU_BUILD_S;
    requirements->memory = build->memory_per_job;
}

static void require_for_smoke(WyJobRequirements *requirements, WyStore *store, const WyCell *cell)
{
    g_autoptr(WyManifest) summary = wy_store_manifest_summary(store, cell->wheel);
    WySmokeGpu gpu =
        wy_build_config_has_cuda(&cell->target) ? cell->recipe.smoke.gpu : WY_SMOKE_GPU_OFF;
    requirements->gpu = gpu == WY_SMOKE_GPU_REQUIRED;
    wy_strings_extend(requirements->labels, cell->recipe.smoke.labels);
    if (summary)
        requirements->glibc = g_strdup(summary->needs.min_glibc);
    if (summary && gpu != WY_SMOKE_GPU_OFF)
        requirements->gpu_code = wy_record_copy(&wy_gpu_code_type, &summary->needs.gpu_code);
}

/* What the cell's next stage needs of a worker. */
static WyJobRequirements *requirements_of(WyStore *store, const WyCell *cell)
{
    WyJobRequirements *requirements = wy_job_requirements_new();
    g_autoptr(WyRelease) release =
        wy_stage_is_remote(cell->stage) ? wy_store_release(store, cell->release) : NULL;
    requirements->stage = cell->stage;
    requirements->project = g_strdup(release ? release->project : NULL);
    wy_record_assign(&wy_build_config_type, &requirements->target, &cell->target);
    if (cell->stage == WY_STAGE_SMOKE)
        require_for_smoke(requirements, store, cell);
    if (cell->stage != WY_STAGE_BUILD)
        return requirements;

    require_for_build(requirements, cell);
    g_autoptr(WyMeasure) last =
        release ? wy_store_measure_of(store, release->project, cell->stage, &cell->target) : NULL;
    if (last) {
        requirements->seconds = last->seconds;
        requirements->memory = MAX(requirements->memory, last->memory);
    }
    return requirements;
}

void wy_transition_to(WyStore *store, WyCell *cell, WyStage stage)
{
    cell->stage = stage;
    wy_waits_forget(store, cell);
    if (wy_stage_is_remote(stage) && wy_dependencies_await(store, cell, stage))
        return;
    wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, NULL);
    g_autoptr(WyJobRequirements) requirements = requirements_of(store, cell);
    wy_store_add_job(store, cell->release, cell->id, requirements);
}

static void copy_map(GHashTable *to, GHashTable *from)
{
    g_hash_table_remove_all(to);
    wy_map_update(to, from);
}

void wy_transition_adopt_build(WyCell *cell, const WyCell *from)
{
    wy_set(&cell->raw, from->raw);
    wy_set(&cell->raw_name, from->raw_name);
    wy_set(&cell->profile, from->profile);
    cell->built_by = from->built_by;
    wy_abi_range_free(cell->reach);
    cell->reach = wy_record_copy(&wy_abi_range_type, from->reach);
    wy_build_config_free(cell->built_for);
    cell->built_for = wy_record_copy(&wy_build_config_type, from->built_for);
}

void wy_transition_adopt_wheel(WyCell *cell, const WyCell *from)
{
    wy_transition_adopt_build(cell, from);
    copy_map(cell->build_dependencies, from->build_dependencies);
    copy_map(cell->smoke_dependencies, from->smoke_dependencies);
    cell->wheel = from->wheel;
}

void wy_transition_build(WyStore *store, WyCell *cell)
{
    wy_transition_adopt_build(cell, &(WyCell){0});
    cell->wheel = 0;
    wy_transition_to(store, cell, WY_STAGE_BUILD);
}

void wy_transition_reopen(WyStore *store, WyRelease *release)
{
    wy_store_put_release_first(store, release);
    wy_waits_alert(store, release->project);
    /* Or the next coordinator would take its new jobs for those of a `build` that was killed. */
    release->attached = false;
    wy_store_save_release(store, release);
}
