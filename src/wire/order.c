#include "wheelyard/wire/order.h"

#include "wheelyard/base/version.h"

const char *const wy_stage_names[] = {"plan",  "snapshot", "build",   "stamp",
                                      "audit", "smoke",    "publish", NULL};
const char *const wy_fault_names[] = {"none", "package", "torch", "farm", NULL};

bool wy_stage_is_remote(WyStage stage)
{
    return stage == WY_STAGE_BUILD || stage == WY_STAGE_SMOKE;
}

static const WyField wy_order_fields[] = {
    WY_FIELD(WyOrder, attempt),
    WY_ENUM(WyOrder, stage, wy_stage_names),
    WY_FIELD(WyOrder, project),
    WY_STRUCT(WyOrder, source, wy_source_spec_type),
    WY_FIELD(WyOrder, source_version),
    WY_STRUCT(WyOrder, target, wy_target_type),
    WY_STRUCT(WyOrder, recipe, wy_recipe_type),
    WY_FIELD(WyOrder, inputs),
    WY_FIELD(WyOrder, wheel),
    WY_FIELD(WyOrder, build_tag),
    WY_FIELD(WyOrder, profile),
    {0},
};
WY_DEFINE_RECORD(WyOrder, wy_order);

static const WyField wy_environment_fields[] = {
    WY_FIELD(WyEnvironment, python),   WY_FIELD(WyEnvironment, torch),
    WY_FIELD(WyEnvironment, nvcc),     WY_FIELD(WyEnvironment, compiler),
    WY_FIELD(WyEnvironment, glibc),    WY_FIELD(WyEnvironment, gpu_archs),
    WY_FIELD(WyEnvironment, packages), WY_FIELD(WyEnvironment, variables),
    WY_FIELD(WyEnvironment, reused),   {0},
};
WY_DEFINE_RECORD(WyEnvironment, wy_environment);

static const WyField wy_result_fields[] = {
    WY_ENUM(WyResult, fault, wy_fault_names),
    WY_FIELD(WyResult, reason),
    WY_FIELD(WyResult, warnings),
    WY_FIELD(WyResult, inputs),
    WY_FIELD(WyResult, outputs),
    WY_FIELD(WyResult, ruled_out),
    WY_FIELD(WyResult, wheel),
    WY_FIELD(WyResult, revision),
    WY_FIELD(WyResult, source_version),
    WY_FIELD(WyResult, profile),
    WY_RECORD(WyResult, environment, wy_environment_type),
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
    result->fault = fault;
    wy_take(&result->reason, wy_text_one_line(redacted));
}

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
