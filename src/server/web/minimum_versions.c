#include "wheelyard/server/web/minimum_versions.h"

#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_gpu_minimum_fields[] = {
    WY_FIELD(WyGpuMinimum, capability),
    WY_FIELD(WyGpuMinimum, driver),
    WY_FIELD(WyGpuMinimum, obstacle),
    {0},
};
WY_DEFINE_RECORD(WyGpuMinimum, wy_gpu_minimum);

static const WyField wy_minimum_versions_fields[] = {
    WY_FIELD(WyMinimumVersions, glibc),
    WY_FIELD(WyMinimumVersions, libstdcxx),
    WY_FIELD(WyMinimumVersions, driver),
    WY_RECORDS(WyMinimumVersions, gpus, wy_gpu_minimum_type),
    {0},
};
WY_DEFINE_RECORD(WyMinimumVersions, wy_minimum_versions);

static char *minimum_of(const WyVerdict *verdict, const char *part)
{
    char *highest = NULL;
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_PROOF && wy_equal(finding->part, part))
            wy_version_raise(&highest, finding->floor);
    return highest;
}

/* An installer takes a wheel by the most lenient of its tags. */
static char *glibc_of_tags(const GPtrArray *tags)
{
    char *lowest = NULL;
    WY_EACH (const char, tag, tags) {
        g_autofree char *glibc = wy_tag_glibc(tag);
        if (tag_index == 0 || wy_version_compare(glibc, lowest) < 0)
            wy_set(&lowest, glibc);
    }
    return lowest;
}

static WyGpuMinimum *try_gpu(const WyManifest *summary, WyStack *bare, WyProfileSet *profile_set,
                             const char *capability)
{
    g_ptr_array_set_size(bare->gpus, 0);
    wy_stack_add_gpu(bare, capability, capability);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(summary, bare, NULL, profile_set);
    WyGpuMinimum *gpu = wy_gpu_minimum_new();
    gpu->capability = g_strdup(capability);
    gpu->driver = minimum_of(verdict, "driver");
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_PROOF && wy_equal(finding->part, "gpu") && !gpu->obstacle)
            gpu->obstacle = g_strdup(finding->text);
    return gpu;
}

WyMinimumVersions *wy_minimum_versions_find(const WyManifest *manifest, const WyStack *stack,
                                            WyProfileSet *profile_set)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    WyManifest summary = *manifest;
    summary.binaries = none;

    g_autoptr(WyStack) bare = wy_record_copy(&wy_stack_type, stack);
    wy_set(&bare->glibc, "0");
    wy_set(&bare->libstdcxx, "0");
    wy_set(&bare->driver, "0");
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(&summary, bare, NULL, profile_set);
    g_autofree char *tagged = glibc_of_tags(manifest->tags);

    WyMinimumVersions *minimum = wy_minimum_versions_new();
    minimum->glibc = minimum_of(verdict, "glibc");
    wy_version_raise(&minimum->glibc, tagged);
    minimum->libstdcxx = minimum_of(verdict, "libstdcxx");
    minimum->driver = minimum_of(verdict, "driver");
    WY_EACH (const WyGpuGeneration, generation, wy_gpu_generations())
        g_ptr_array_add(minimum->gpus,
                        try_gpu(&summary, bare, profile_set, generation->capability));
    return minimum;
}
