#include "wheelyard/wire/offer.h"

#include "wheelyard/base/version.h"

static const WyField wy_offer_fields[] = {
    WY_FIELD(WyOffer, name),
    WY_FIELD(WyOffer, instance),
    WY_FIELD(WyOffer, local),
    WY_FIELD(WyOffer, os),
    WY_FIELD(WyOffer, slots),
    WY_FIELD(WyOffer, toolkits),
    WY_FIELD(WyOffer, fetches_toolkits),
    WY_FIELD(WyOffer, has_gpu),
    WY_RECORD(WyOffer, only, wy_target_type),
    {0},
};
WY_DEFINE_RECORD(WyOffer, wy_offer);

static const WyField wy_demand_fields[] = {
    WY_ENUM(WyDemand, stage, wy_stage_names),
    WY_STRUCT(WyDemand, target, wy_target_type),
    WY_FIELD(WyDemand, toolkit),
    WY_FIELD(WyDemand, gpu),
    {0},
};
WY_DEFINE_RECORD(WyDemand, wy_demand);

bool wy_toolkit_is_on_index(const char *version)
{
    return wy_version_compare(version, "13") >= 0;
}

static bool has_toolkit(const WyOffer *offer, const WyDemand *demand)
{
    const char *wanted = demand->toolkit ? demand->toolkit : demand->target.cuda;
    WY_EACH (const char, toolkit, offer->toolkits)
        if (wy_version_same_prefix(toolkit, wanted, demand->toolkit ? 2 : 1))
            return true;
    return offer->fetches_toolkits && wy_toolkit_is_on_index(wanted);
}

bool wy_offer_meets(const WyOffer *offer, const WyDemand *demand, char **lack)
{
    const WyTarget *target = &demand->target;
    if (offer->local || !wy_stage_is_remote(demand->stage))
        return offer->local != wy_stage_is_remote(demand->stage);

    if (!wy_equal(offer->os, target->os)) {
        if (lack)
            wy_setf(lack, "runs %s", target->os);
    } else if (offer->only && !wy_target_equal(offer->only, target)) {
        if (lack)
            wy_setf(lack, "has this torch and Python; %s has only torch %s, CUDA %s, Python %s",
                    offer->name, offer->only->torch, offer->only->cuda, offer->only->python);
    } else if (demand->stage == WY_STAGE_BUILD && wy_target_has_cuda(target) &&
               !has_toolkit(offer, demand)) {
        if (lack)
            wy_setf(lack, "has nvcc %s; install that toolkit, and name it with --toolkit",
                    demand->toolkit ? demand->toolkit : target->cuda);
    } else if (demand->gpu && !offer->has_gpu) {
        if (lack)
            wy_set(lack, "has a GPU, which smoke.gpu: required asks for");
    } else {
        return true;
    }
    return false;
}
