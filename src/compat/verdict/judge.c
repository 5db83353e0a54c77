/* The records of a verdict, and what all its checks share. */
#include "judge.h"

const char *const wy_verdict_names[] = {"incompatible", "unknown", "links", "tested", NULL};
static const char *const weight_names[] = {"note", "optional", "doubt", "proof", NULL};

static const WyField wy_evidence_fields[] = {
    WY_STRUCT(WyEvidence, target, wy_build_config_type),
    WY_FIELD(WyEvidence, profile),
    WY_FIELD(WyEvidence, official),
    WY_FIELD(WyEvidence, interpreter),
    WY_FIELD(WyEvidence, imported),
    WY_FIELD(WyEvidence, operators),
    WY_FIELD(WyEvidence, loaded),
    WY_FIELD(WyEvidence, ran_script),
    WY_FIELD(WyEvidence, gpu),
    WY_FIELD(WyEvidence, driver),
    WY_FIELD(WyEvidence, skip_load),
    WY_FIELD(WyEvidence, waivers),
    {0},
};
WY_DEFINE_RECORD(WyEvidence, wy_evidence);

static const WyField wy_finding_fields[] = {
    WY_ENUM(WyFinding, weight, weight_names),
    WY_ENUM(WyFinding, cause, wy_cause_names),
    WY_FIELD(WyFinding, text),
    WY_FIELD(WyFinding, part),
    WY_FIELD(WyFinding, floor),
    {0},
};
WY_DEFINE_RECORD(WyFinding, wy_finding);

static const WyField wy_verdict_fields[] = {
    WY_ENUM(WyVerdict, verdict, wy_verdict_names),
    WY_FIELD(WyVerdict, reasons),
    WY_FIELD(WyVerdict, notes),
    WY_FIELD(WyVerdict, unchecked),
    WY_FIELD(WyVerdict, missing),
    WY_FIELD(WyVerdict, profile),
    WY_FIELD(WyVerdict, inferred),
    WY_RECORDS(WyVerdict, findings, wy_finding_type),
    {0},
};
WY_DEFINE_RECORD(WyVerdict, wy_verdict);

WyFinding *wy_judge_find(WyJudge *judge, WyFindingWeight weight, WyCause cause, const char *part,
                         const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    WY_EACH (WyFinding, known, judge->verdict->findings)
        if (g_str_equal(known->text, text)) {
            known->weight = MAX(known->weight, weight);
            return known;
        }
    WyFinding *finding = wy_finding_new();
    *finding = (WyFinding){weight, cause, .text = g_steal_pointer(&text), .part = g_strdup(part)};
    g_ptr_array_add(judge->verdict->findings, finding);
    return finding;
}

const WyProfile *wy_judge_exporter(const WyJudge *judge)
{
    return judge->siblings ? judge->siblings->nearest : judge->profile;
}

WyTruth wy_judge_applies(const WyJudge *judge, const char *marker, WyTruth extra)
{
    WyStack machine = *judge->stack;
    if (!machine.os) {
        machine.os = judge->manifest->needs.os;
        machine.arch = judge->manifest->needs.arch;
    }
    return wy_marker_holds(marker, &machine, extra);
}
