/* Finds every known error in a paste, works out what could lie behind each, and weighs them. */
#include "infer.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

static const WyField wy_diagnosis_fields[] = {
    WY_ENUM(WyDiagnosis, cause, wy_cause_names),
    WY_FIELD(WyDiagnosis, candidates),
    WY_FIELD(WyDiagnosis, module),
    WY_FIELD(WyDiagnosis, project),
    WY_STRUCT(WyDiagnosis, stack, wy_stack_type),
    WY_RECORDS(WyDiagnosis, symptoms, wy_symptom_type),
    WY_FIELD(WyDiagnosis, advice),
    {0},
};
WY_DEFINE_RECORD(WyDiagnosis, wy_diagnosis);

/* From the start of the hit's own traceback, as far as a line's limit allows. */
static char *traceback_before(const char *text, const WyHit *hit)
{
    const char *start = hit->start - MIN(hit->start - text, WY_MAX_LINE_BYTES);
    const char *own = g_strrstr_len(start, hit->start - start, "Traceback (");
    start = own ? own : start;
    return g_strndup(start, (size_t)(hit->start - start));
}

/* A message's own word counts, unless it is private (_C) or the traceback shows its package. */
static void name_module(WySymptom *symptom, const char *named)
{
    if (g_ascii_isalpha(*named) && !(symptom->module && g_str_has_prefix(named, symptom->module)))
        wy_take(&symptom->module, g_ascii_strdown(named, -1));
}

static WySymptom *symptom_of(const WySignature *signature, WyErrorMatch match)
{
    g_autofree char *traceback = traceback_before(match.text, match.hit);
    g_autofree char *line = wy_paste_line(match.text, match.hit);
    match.traceback = traceback;

    WySymptom *symptom = wy_symptom_new();
    symptom->severity = signature->severity;
    symptom->causes = wy_signature_causes(signature);
    symptom->evidence = wy_signature_quote(line);
    symptom->meaning = g_strdup(signature->meaning);
    symptom->mend = g_strdup(signature->fix);
    symptom->module = wy_error_match_module(&match);

    if (signature->infer == WY_INFER_SYMBOL)
        wy_infer_from_symbol(symptom, &match);
    else if (signature->infer == WY_INFER_LIBRARY)
        wy_infer_from_library(symptom, &match);
    else
        name_module(symptom, wy_hit_group(match.hit, 1));
    if (signature->infer == WY_INFER_IMPORTER)
        wy_infer_from_importer(symptom, &match);
    /* What torch compiles on demand belongs to no package. */
    if (strstr(traceback, "_import_module_from_library"))
        wy_set(&symptom->module, NULL);

    if (wy_signature_is_warning(line))
        symptom->severity = MAX(symptom->severity, WY_SEVERITY_WARNING);
    wy_infer_from_stack(symptom, match.stack);
    wy_infer_from_build(symptom, &match);
    return symptom;
}

/* A line counts once, for the first signature that fits it; and an error that repeats, once. */
static bool is_new(const GPtrArray *symptoms, const WySymptom *symptom)
{
    WY_EACH (const WySymptom, known, symptoms)
        if (wy_equal(known->evidence, symptom->evidence) ||
            (wy_equal(known->meaning, symptom->meaning) && known->causes == symptom->causes &&
             known->severity <= symptom->severity))
            return false;
    return true;
}

static int compare_severity(const void *a, const void *b)
{
    return (int)((const WySymptom *)a)->severity - (int)((const WySymptom *)b)->severity;
}

static void find_symptoms(GPtrArray *symptoms, WyErrorMatch match)
{
    WY_EACH (const WySignature, signature, wy_signatures()) {
        if (signature->severity == WY_SEVERITY_ASIDE && symptoms->len)
            continue;
        g_autoptr(GPtrArray) hits = wy_signature_find(signature, match.text);
        WY_EACH (const WyHit, hit, hits) {
            match.hit = hit;
            g_autoptr(WySymptom) symptom = symptom_of(signature, match);
            if (is_new(symptoms, symptom))
                g_ptr_array_add(symptoms, g_steal_pointer(&symptom));
        }
    }
    wy_list_sort(symptoms, compare_severity);
}

/* One cause is named if some symptom proves it, and it explains each of the gravest ones. */
static WyCauses weigh(const GPtrArray *symptoms)
{
    const WySymptom *gravest = wy_list_at(symptoms, 0);
    WyCauses any = 0, all = ~any, proven = 0;
    WY_EACH (const WySymptom, symptom, symptoms) {
        if (symptom->severity == gravest->severity) {
            any |= symptom->causes;
            all &= symptom->causes;
        }
        if (wy_causes_decide(symptom->causes))
            proven |= symptom->causes;
    }
    return wy_causes_decide(all & proven) ? all & proven : any;
}

void wy_diagnosis_conclude(WyDiagnosis *diagnosis, WyCauses candidates)
{
    GPtrArray *advice = diagnosis->advice;
    diagnosis->candidates = candidates;
    diagnosis->cause = wy_causes_decide(candidates);
    g_ptr_array_set_size(advice, 0);
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms)
        if (symptom->mend && symptom->causes & candidates)
            wy_strings_add_once(advice, symptom->mend);

    if (diagnosis->cause || !candidates) {
        if (advice->len == 0)
            wy_strings_add(advice, wy_remedy(diagnosis->cause)->fix);
        return;
    }
    wy_strings_add(advice, wy_remedy(WY_CAUSE_UNKNOWN)->check);
    for (WyCause cause = WY_CAUSE_UNKNOWN + 1; cause < WY_CAUSE_COUNT; cause++) {
        const WyRemedy *remedy = wy_remedy(cause);
        if (candidates & WY_CAUSES(cause))
            wy_strings_addf(advice, "If %s (%s): %s", remedy->check, wy_cause_names[cause],
                            remedy->fix);
    }
}

WyDiagnosis *wy_diagnose(const char *text, size_t size, const WyStack *known,
                         WyProfileSet *profile_set, GError **error)
{
    g_autofree char *clean = wy_paste_clean(text, size, error);
    if (!clean)
        return NULL;

    WyDiagnosis *diagnosis = wy_diagnosis_new();
    g_autoptr(WyStack) pasted = wy_paste_read(clean);
    wy_stack_overlay(&diagnosis->stack, pasted);
    if (known)
        wy_stack_overlay(&diagnosis->stack, known);

    find_symptoms(diagnosis->symptoms, (WyErrorMatch){clean, &diagnosis->stack, profile_set});
    wy_diagnosis_conclude(diagnosis, weigh(diagnosis->symptoms));
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms)
        if (!diagnosis->module && symptom->causes & diagnosis->candidates)
            diagnosis->module = g_strdup(symptom->module);
    diagnosis->project = diagnosis->module ? wy_module_project(diagnosis->module) : NULL;
    return diagnosis;
}

bool wy_diagnosis_wants_wheel(const WyDiagnosis *diagnosis)
{
    for (WyCause cause = 0; cause < WY_CAUSE_COUNT; cause++)
        if (diagnosis->candidates & WY_CAUSES(cause) && wy_remedy(cause)->wheel)
            return diagnosis->project && !wy_equal(diagnosis->project, "torch");
    return false;
}

static json_t *report_causes(WyCauses causes)
{
    json_t *names = json_array();
    for (WyCause cause = WY_CAUSE_UNKNOWN + 1; cause < WY_CAUSE_COUNT; cause++)
        if (causes & WY_CAUSES(cause))
            json_array_append_new(names, json_string(wy_cause_names[cause]));
    return names;
}

static json_t *report_stack(const WyStack *stack)
{
    static const char *const parts[] = {"os",          "arch",  "python", "torch",
                                        "accelerator", "glibc", "driver", "gpu"};
    g_autoptr(json_t) all = wy_stack_report(stack);
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (json_is_string(json_object_get(all, parts[i])))
            json_object_set(json, parts[i], json_object_get(all, parts[i]));
    return json;
}

json_t *wy_diagnosis_report(const WyDiagnosis *diagnosis)
{
    json_t *symptoms = json_array();
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms) {
        json_t *json = wy_record_to_json(&wy_symptom_type, symptom);
        json_object_set_new(json, "causes", report_causes(symptom->causes));
        json_array_append_new(symptoms, json);
    }
    g_autofree char *advice = wy_strings_join(diagnosis->advice, "\n");
    json_t *json = json_object();
    json_object_set_new(json, "cause", wy_json_string(wy_cause_names[diagnosis->cause]));
    json_object_set_new(json, "candidates", report_causes(diagnosis->candidates));
    json_object_set_new(json, "stack", report_stack(&diagnosis->stack));
    json_object_set_new(json, "advice", wy_json_string(advice));
    json_object_set_new(json, "project", wy_json_string(diagnosis->project));
    json_object_set_new(json, "notes", wy_json_strings(diagnosis->stack.notes));
    json_object_set_new(json, "symptoms", symptoms);
    return json;
}
