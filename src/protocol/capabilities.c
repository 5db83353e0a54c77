#include "wheelyard/protocol/capabilities.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_card_fields[] = {
    WY_FIELD(WyCard, name),
    WY_FIELD(WyCard, capability),
    WY_FIELD(WyCard, memory),
    {0},
};
WY_DEFINE_RECORD(WyCard, wy_card);

static const WyField wy_offer_fields[] = {
    WY_FIELD(WyOffer, name),
    WY_FIELD(WyOffer, instance),
    WY_FIELD(WyOffer, local),
    WY_FIELD(WyOffer, sole),
    WY_FIELD(WyOffer, slots),
    WY_FIELD(WyOffer, smoke_only),
    WY_FIELD(WyOffer, os),
    WY_FIELD(WyOffer, glibc),
    WY_FIELD(WyOffer, cpu),
    WY_FIELD(WyOffer, image),
    WY_FIELD(WyOffer, cores),
    WY_FIELD(WyOffer, memory),
    WY_FIELD(WyOffer, disk),
    WY_RECORDS(WyOffer, gpus, wy_card_type),
    WY_FIELD(WyOffer, driver),
    WY_FIELD(WyOffer, toolkits),
    WY_FIELD(WyOffer, fetches_toolkits),
    WY_FIELD(WyOffer, has_conda),
    WY_FIELD(WyOffer, torch_sources),
    WY_RECORD(WyOffer, only, wy_target_type),
    WY_FIELD(WyOffer, compile_cache),
    WY_FIELD(WyOffer, warm),
    {0},
};
WY_DEFINE_RECORD(WyOffer, wy_offer);

static const WyField wy_demand_fields[] = {
    WY_ENUM(WyDemand, stage, wy_stage_names),
    WY_STRUCT(WyDemand, target, wy_target_type),
    WY_FIELD(WyDemand, toolkit),
    WY_FIELD(WyDemand, gpu),
    WY_RECORD(WyDemand, gpu_code, wy_gpu_code_type),
    WY_FIELD(WyDemand, glibc),
    WY_FIELD(WyDemand, family),
    WY_FIELD(WyDemand, seconds),
    WY_FIELD(WyDemand, memory),
    {0},
};
WY_DEFINE_RECORD(WyDemand, wy_demand);

static const char *wanted_toolkit(const WyDemand *demand)
{
    return demand->toolkit ? demand->toolkit : demand->target.cuda;
}

static bool has_toolkit(const WyOffer *offer, const WyDemand *demand)
{
    WY_EACH (const char, toolkit, offer->toolkits)
        if (wy_version_same_prefix(toolkit, wanted_toolkit(demand), demand->toolkit ? 2 : 1))
            return true;
    return offer->fetches_toolkits && wy_cuda_toolkit_route(wanted_toolkit(demand), offer->os,
                                                            offer->has_conda) != WY_TOOLKIT_NOWHERE;
}

/* A smoke test runs on the first GPU that the worker sees. */
static bool has_suited_gpu(const WyOffer *offer, const WyGpuCode *code)
{
    const WyCard *gpu = wy_list_at(offer->gpus, 0);
    return gpu && (!code || wy_gpu_code_is_empty(code) ||
                   (gpu->capability && wy_gpu_fit(code, gpu->capability)));
}

static int compare_glibc(const WyOffer *offer, const WyDemand *demand)
{
    return offer->glibc && demand->glibc ? wy_version_compare(offer->glibc, demand->glibc) : 0;
}

WyLack wy_offer_lack(const WyOffer *offer, const WyDemand *demand)
{
    bool builds = demand->stage == WY_STAGE_BUILD;
    if (offer->local == wy_stage_is_remote(demand->stage))
        return WY_LACKS_PLACE;
    if (offer->local)
        return WY_LACKS_NOTHING;
    if (!wy_equal(offer->os, demand->target.os))
        return WY_LACKS_OS;
    if (builds && offer->smoke_only)
        return WY_LACKS_BUILDS;
    if (offer->only && !wy_target_same_stack(offer->only, &demand->target))
        return WY_LACKS_TARGET;
    if (demand->target.torch_source &&
        !wy_strings_has(offer->torch_sources, demand->target.torch_source))
        return WY_LACKS_TORCH_SOURCE;
    if (builds && wy_target_has_cuda(&demand->target) && !has_toolkit(offer, demand))
        return WY_LACKS_TOOLKIT;
    if (!builds && compare_glibc(offer, demand) < 0)
        return WY_LACKS_GLIBC;
    if (demand->gpu && !has_suited_gpu(offer, demand->gpu_code))
        return offer->gpus->len ? WY_LACKS_SUITED_GPU : WY_LACKS_GPU;
    return offer->disk && offer->disk < WY_MIN_DISK_BYTES ? WY_LACKS_DISK : WY_LACKS_NOTHING;
}

char *wy_offer_describe_lack(const WyOffer *offer, const WyDemand *demand)
{
    const WyCard *gpu = wy_list_at(offer->gpus, 0);
    g_autofree char *code = demand->gpu_code ? wy_gpu_code_describe(demand->gpu_code) : NULL;
    switch (wy_offer_lack(offer, demand)) {
    case WY_LACKS_OS:
        return g_strdup_printf("no worker runs %s", demand->target.os);
    case WY_LACKS_BUILDS:
        return g_strdup_printf("no worker builds; %s does only smoke tests", offer->name);
    case WY_LACKS_TARGET:
        return g_strdup_printf(
            "no worker has this torch and Python; %s has only torch %s, CUDA %s, Python %s",
            offer->name, offer->only->torch, offer->only->cuda, offer->only->python);
    case WY_LACKS_TORCH_SOURCE:
        return g_strdup_printf(
            "no worker has the torch source %s; name it under torch_sources in a worker's settings",
            demand->target.torch_source);
    case WY_LACKS_TOOLKIT:
        return g_strdup_printf(
            "no worker has nvcc %s; install micromamba, or that toolkit and name it with --toolkit",
            wanted_toolkit(demand));
    case WY_LACKS_GLIBC:
        return g_strdup_printf("no worker has glibc %s, which the wheel needs", demand->glibc);
    case WY_LACKS_GPU:
        return g_strdup("no worker has a GPU, which smoke.gpu: required asks for");
    case WY_LACKS_SUITED_GPU:
        return g_strdup_printf("no worker has a GPU that can run the wheel: it has code only for "
                               "%s, and the %s of %s is %s",
                               code, gpu->name, offer->name, gpu->capability);
    case WY_LACKS_DISK:
        return g_strdup_printf("no worker has room; the disk of %s is full", offer->name);
    default:
        return g_strdup("no worker is connected");
    }
}

int wy_offer_fit(const WyOffer *offer, const WyDemand *demand)
{
    bool gpu = !demand->gpu_code || has_suited_gpu(offer, demand->gpu_code);
    bool glibc =
        demand->stage != WY_STAGE_BUILD || offer->has_conda || compare_glibc(offer, demand) <= 0;
    bool memory = !offer->memory || offer->memory >= demand->memory;
    return 4 * gpu + 2 * glibc + memory;
}
