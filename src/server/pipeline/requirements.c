#include "requirements.h"

#include "wheelyard/server/db/history.h"
#include "wheelyard/util/base/hash.h"

#include <inttypes.h>
#include <string.h>

/* Until a build has been measured. Only their order matters. */
#define CPU_BUILD_S 60
#define BUILD_S_PER_ARCH 300
#define USUAL_ARCHS 6

/* Cells whose builds differ in nothing but their Python. */
static char *family_of(const WyCell *cell)
{
    g_autoptr(json_t) target = wy_record_to_json(&wy_build_config_type, &cell->target);
    g_autoptr(json_t) recipe = wy_record_to_json(&wy_recipe_type, &cell->recipe);
    json_object_del(target, "python");
    json_object_set(target, "build", json_object_get(recipe, "build"));
    g_autofree char *text = wy_json_text(target);
    g_autofree char *hash = wy_hash_bytes(text, strlen(text));
    return g_strdup_printf("%" PRId64 "-%.16s", cell->release, hash);
}

static void demand_build(WyJobRequirements *requirements, const WyCell *cell)
{
    const WyBuildSettings *build = &cell->recipe.build;
    int64_t archs = build->gpu_archs->len ? build->gpu_archs->len : USUAL_ARCHS;
    requirements->toolkit = g_strdup(build->toolkit);
    requirements->glibc = g_strdup(build->glibc);
    requirements->family = build->no_cache ? NULL : family_of(cell);
    requirements->seconds =
        wy_build_config_has_cuda(&cell->target) ? archs * BUILD_S_PER_ARCH : CPU_BUILD_S;
    requirements->memory = build->memory_per_job;
}

static void demand_smoke(WyJobRequirements *requirements, WyStore *store, const WyCell *cell)
{
    g_autoptr(WyManifest) summary = wy_store_manifest_summary(store, cell->wheel);
    WySmokeGpu gpu =
        wy_build_config_has_cuda(&cell->target) ? cell->recipe.smoke.gpu : WY_SMOKE_GPU_OFF;
    requirements->gpu = gpu == WY_SMOKE_GPU_REQUIRED;
    if (summary)
        requirements->glibc = g_strdup(summary->needs.min_glibc);
    if (summary && gpu != WY_SMOKE_GPU_OFF)
        requirements->gpu_code = wy_record_copy(&wy_gpu_code_type, &summary->needs.gpu_code);
}

WyJobRequirements *wy_job_requirements_of(WyStore *store, const WyCell *cell)
{
    WyJobRequirements *requirements = wy_job_requirements_new();
    requirements->stage = cell->stage;
    wy_record_assign(&wy_build_config_type, &requirements->target, &cell->target);
    if (cell->stage == WY_STAGE_SMOKE)
        demand_smoke(requirements, store, cell);
    if (cell->stage != WY_STAGE_BUILD)
        return requirements;

    demand_build(requirements, cell);
    g_autoptr(WyRelease) release = wy_store_release(store, cell->release);
    g_autoptr(WyMeasure) last =
        release ? wy_store_measure_of(store, release->project, cell->stage, &cell->target) : NULL;
    if (last) {
        requirements->seconds = last->seconds;
        requirements->memory = MAX(requirements->memory, last->memory);
    }
    return requirements;
}
