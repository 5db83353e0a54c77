#include "wheelyard/protocol/capabilities.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/toolchain.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_worker_gpu_fields[] = {
    WY_FIELD(WyWorkerGpu, name),
    WY_FIELD(WyWorkerGpu, capability),
    WY_FIELD(WyWorkerGpu, memory),
    {0},
};
WY_DEFINE_RECORD(WyWorkerGpu, wy_worker_gpu);

static const WyField wy_capabilities_fields[] = {
    WY_FIELD(WyCapabilities, name),
    WY_FIELD(WyCapabilities, instance),
    WY_FIELD(WyCapabilities, local),
    WY_FIELD(WyCapabilities, sole),
    WY_FIELD(WyCapabilities, slots),
    WY_FIELD(WyCapabilities, smoke_only),
    WY_FIELD(WyCapabilities, labels),
    WY_FIELD(WyCapabilities, projects),
    WY_FIELD(WyCapabilities, ending),
    WY_FIELD(WyCapabilities, os),
    WY_FIELD(WyCapabilities, glibc),
    WY_FIELD(WyCapabilities, cpu),
    WY_FIELD(WyCapabilities, image),
    WY_FIELD(WyCapabilities, cores),
    WY_FIELD(WyCapabilities, memory),
    WY_FIELD(WyCapabilities, disk),
    WY_RECORDS(WyCapabilities, gpus, wy_worker_gpu_type),
    WY_FIELD(WyCapabilities, driver),
    WY_FIELD(WyCapabilities, toolkits),
    WY_FIELD(WyCapabilities, fetches_toolkits),
    WY_FIELD(WyCapabilities, has_conda),
    WY_FIELD(WyCapabilities, fetches_compilers),
    WY_FIELD(WyCapabilities, torch_sources),
    WY_RECORD(WyCapabilities, only, wy_build_config_type),
    WY_FIELD(WyCapabilities, compile_cache),
    WY_FIELD(WyCapabilities, warm),
    {0},
};
WY_DEFINE_RECORD(WyCapabilities, wy_capabilities);

static const WyField wy_job_requirements_fields[] = {
    WY_ENUM(WyJobRequirements, stage, wy_stage_names),
    WY_STRUCT(WyJobRequirements, target, wy_build_config_type),
    WY_FIELD(WyJobRequirements, toolkit),
    WY_FIELD(WyJobRequirements, gpu),
    WY_RECORD(WyJobRequirements, gpu_code, wy_gpu_code_type),
    WY_FIELD(WyJobRequirements, glibc),
    WY_FIELD(WyJobRequirements, labels),
    WY_FIELD(WyJobRequirements, project),
    WY_FIELD(WyJobRequirements, family),
    WY_FIELD(WyJobRequirements, seconds),
    WY_FIELD(WyJobRequirements, memory),
    {0},
};
WY_DEFINE_RECORD(WyJobRequirements, wy_job_requirements);

static const char *wanted_toolkit(const WyJobRequirements *requirements)
{
    return requirements->toolkit ? requirements->toolkit : requirements->target.cuda;
}

static bool has_toolkit(const WyCapabilities *capabilities, const WyJobRequirements *requirements)
{
    WY_EACH (const char, toolkit, capabilities->toolkits)
        if (wy_version_same_prefix(toolkit, wanted_toolkit(requirements),
                                   requirements->toolkit ? 2 : 1))
            return true;
    return capabilities->fetches_toolkits &&
           wy_cuda_toolkit_source(wanted_toolkit(requirements), capabilities->os,
                                  capabilities->has_conda) != WY_TOOLKIT_NOWHERE;
}

/* A smoke test runs on the first GPU that the worker sees. */
static bool has_suited_gpu(const WyCapabilities *capabilities, const WyGpuCode *code)
{
    const WyWorkerGpu *gpu = wy_list_at(capabilities->gpus, 0);
    return gpu && (!code || wy_gpu_code_is_empty(code) ||
                   (gpu->capability && wy_gpu_fit(code, gpu->capability)));
}

static int compare_glibc(const WyCapabilities *capabilities, const WyJobRequirements *requirements)
{
    return capabilities->glibc && requirements->glibc
               ? wy_version_compare(capabilities->glibc, requirements->glibc)
               : 0;
}

/* Labels choose among workers, and `wheelyard build` has only one. */
static bool has_labels(const WyCapabilities *capabilities, const WyJobRequirements *requirements)
{
    if (capabilities->sole || !requirements->labels)
        return true;
    WY_EACH (const char, label, requirements->labels)
        if (!wy_strings_has(capabilities->labels, label))
            return false;
    return true;
}

static char *describe_labels(const WyJobRequirements *requirements)
{
    g_autofree char *labels = wy_strings_join(requirements->labels, ",");
    return g_strdup_printf("no worker has the label%s %s, which %s.labels asks for; start one with "
                           "--labels %s",
                           wy_plural(requirements->labels->len), labels,
                           wy_stage_names[requirements->stage], labels);
}

WyLack wy_capabilities_lack(const WyCapabilities *capabilities,
                            const WyJobRequirements *requirements)
{
    bool builds = requirements->stage == WY_STAGE_BUILD;
    if (capabilities->local == wy_stage_is_remote(requirements->stage))
        return WY_LACKS_PLACE;
    if (capabilities->local)
        return WY_LACKS_NOTHING;
    if (capabilities->projects->len &&
        !(requirements->project && wy_strings_has(capabilities->projects, requirements->project)))
        return WY_LACKS_PROJECT;
    if (!wy_equal(capabilities->os, requirements->target.os))
        return WY_LACKS_OS;
    if (builds && capabilities->smoke_only)
        return WY_LACKS_BUILDS;
    if (!has_labels(capabilities, requirements))
        return WY_LACKS_LABEL;
    if (capabilities->only &&
        !wy_build_config_same_stack(capabilities->only, &requirements->target))
        return WY_LACKS_BUILD_CONFIG;
    if (requirements->target.torch_source &&
        !wy_strings_has(capabilities->torch_sources, requirements->target.torch_source))
        return WY_LACKS_TORCH_SOURCE;
    if (builds && wy_build_config_has_cuda(&requirements->target) &&
        !has_toolkit(capabilities, requirements))
        return WY_LACKS_TOOLKIT;
    if (!builds && compare_glibc(capabilities, requirements) < 0)
        return WY_LACKS_GLIBC;
    if (requirements->gpu && !has_suited_gpu(capabilities, requirements->gpu_code))
        return capabilities->gpus->len ? WY_LACKS_SUITED_GPU : WY_LACKS_GPU;
    if (capabilities->disk && capabilities->disk < WY_MIN_DISK_BYTES)
        return WY_LACKS_DISK;
    return capabilities->ending ? WY_LACKS_TIME : WY_LACKS_NOTHING;
}

char *wy_capabilities_describe_lack(const WyCapabilities *capabilities,
                                    const WyJobRequirements *requirements)
{
    const WyWorkerGpu *gpu = wy_list_at(capabilities->gpus, 0);
    g_autofree char *code =
        requirements->gpu_code ? wy_gpu_code_describe(requirements->gpu_code) : NULL;
    switch (wy_capabilities_lack(capabilities, requirements)) {
    case WY_LACKS_PROJECT:
        return g_strdup_printf("no worker takes this project's jobs; %s works only for others",
                               capabilities->name);
    case WY_LACKS_OS:
        return g_strdup_printf("no worker runs %s", requirements->target.os);
    case WY_LACKS_BUILDS:
        return g_strdup_printf("no worker builds; %s does only smoke tests", capabilities->name);
    case WY_LACKS_LABEL:
        return describe_labels(requirements);
    case WY_LACKS_BUILD_CONFIG:
        return g_strdup_printf(
            "no worker has this torch and Python; %s has only torch %s, CUDA %s, Python %s",
            capabilities->name, capabilities->only->torch, capabilities->only->cuda,
            capabilities->only->python);
    case WY_LACKS_TORCH_SOURCE:
        return g_strdup_printf(
            "no worker has the torch source %s; name it under torch_sources in a worker's settings",
            requirements->target.torch_source);
    case WY_LACKS_TOOLKIT:
        return g_strdup_printf(
            "no worker has nvcc %s; install that toolkit, and name it with --toolkit",
            wanted_toolkit(requirements));
    case WY_LACKS_GLIBC:
        return g_strdup_printf("no worker has glibc %s, which the wheel needs",
                               requirements->glibc);
    case WY_LACKS_GPU:
        return g_strdup("no worker has a GPU, which smoke.gpu: required asks for");
    case WY_LACKS_SUITED_GPU:
        return g_strdup_printf("no worker has a GPU that can run the wheel: it has code only for "
                               "%s, and the %s of %s is %s",
                               code, gpu->name, capabilities->name, gpu->capability);
    case WY_LACKS_DISK:
        return g_strdup_printf("no worker has room; the disk of %s is full", capabilities->name);
    case WY_LACKS_TIME:
        return g_strdup_printf("no worker has time; %s is near its deadline", capabilities->name);
    default:
        return g_strdup("no worker is connected");
    }
}

/* Only build.glibc makes a worker that was given a compiler fetch another. */
static bool builds_portably(const WyCapabilities *capabilities,
                            const WyJobRequirements *requirements)
{
    if (capabilities->fetches_compilers || !capabilities->glibc)
        return true;
    if (requirements->glibc)
        return capabilities->has_conda || compare_glibc(capabilities, requirements) <= 0;
    const WySysroot *sysroot = wy_toolchain_sysroot(&requirements->target, NULL);
    return wy_version_compare(capabilities->glibc, sysroot->glibc) <= 0;
}

int wy_capabilities_fit(const WyCapabilities *capabilities, const WyJobRequirements *requirements)
{
    bool gpu = !requirements->gpu_code || has_suited_gpu(capabilities, requirements->gpu_code);
    bool glibc =
        requirements->stage != WY_STAGE_BUILD || builds_portably(capabilities, requirements);
    bool memory = !capabilities->memory || capabilities->memory >= requirements->memory;
    return 4 * gpu + 2 * glibc + memory;
}
