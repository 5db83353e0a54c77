#include "wheelyard/server/web/minimum_versions.h"

#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_gpu_floor_fields[] = {
    WY_FIELD(WyGpuFloor, capability),
    WY_FIELD(WyGpuFloor, driver),
    WY_FIELD(WyGpuFloor, obstacle),
    {0},
};
WY_DEFINE_RECORD(WyGpuFloor, wy_gpu_floor);

static const WyField wy_floors_fields[] = {
    WY_FIELD(WyFloors, glibc),
    WY_FIELD(WyFloors, libstdcxx),
    WY_FIELD(WyFloors, driver),
    WY_RECORDS(WyFloors, gpus, wy_gpu_floor_type),
    {0},
};
WY_DEFINE_RECORD(WyFloors, wy_floors);

static char *floor_of(const WyVerdict *verdict, const char *part)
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
        g_autofree char *floor = wy_tag_glibc(tag);
        if (tag_index == 0 || wy_version_compare(floor, lowest) < 0)
            wy_set(&lowest, floor);
    }
    return lowest;
}

static WyGpuFloor *try_gpu(const WyManifest *outline, WyStack *bare, WyShelf *shelf,
                           const char *capability)
{
    g_ptr_array_set_size(bare->gpus, 0);
    wy_stack_add_gpu(bare, capability, capability);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(outline, bare, NULL, shelf);
    WyGpuFloor *gpu = wy_gpu_floor_new();
    gpu->capability = g_strdup(capability);
    gpu->driver = floor_of(verdict, "driver");
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_PROOF && wy_equal(finding->part, "gpu") && !gpu->obstacle)
            gpu->obstacle = g_strdup(finding->text);
    return gpu;
}

WyFloors *wy_floors_find(const WyManifest *manifest, const WyStack *stack, WyShelf *shelf)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    WyManifest outline = *manifest;
    outline.binaries = none;

    g_autoptr(WyStack) bare = wy_record_copy(&wy_stack_type, stack);
    wy_set(&bare->glibc, "0");
    wy_set(&bare->libstdcxx, "0");
    wy_set(&bare->driver, "0");
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(&outline, bare, NULL, shelf);
    g_autofree char *tagged = glibc_of_tags(manifest->tags);

    WyFloors *floors = wy_floors_new();
    floors->glibc = floor_of(verdict, "glibc");
    wy_version_raise(&floors->glibc, tagged);
    floors->libstdcxx = floor_of(verdict, "libstdcxx");
    floors->driver = floor_of(verdict, "driver");
    WY_EACH (const WyGpuGeneration, generation, wy_gpu_generations())
        g_ptr_array_add(floors->gpus, try_gpu(&outline, bare, shelf, generation->capability));
    return floors;
}
