/* Finds every known error in a paste, works out what could lie behind each, and weighs them. */
#include "symptom.h"
#include "tables.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/compat/sources/search.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/name.h"

static const WyField wy_diagnosis_fields[] = {
    WY_FIELD(WyDiagnosis, cause),
    WY_FIELD(WyDiagnosis, candidates),
    WY_FIELD(WyDiagnosis, module),
    WY_FIELD(WyDiagnosis, project),
    WY_STRUCT(WyDiagnosis, stack, wy_stack_type),
    WY_FIELD(WyDiagnosis, text),
    WY_FIELD(WyDiagnosis, interpreter),
    WY_FIELD(WyDiagnosis, facts),
    WY_RECORDS(WyDiagnosis, symptoms, wy_symptom_type),
    WY_RECORDS(WyDiagnosis, fixes, wy_fix_type),
    WY_FIELD(WyDiagnosis, advice),
    {0},
};
WY_DEFINE_RECORD(WyDiagnosis, wy_diagnosis);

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

static void blame(WyDiagnosis *diagnosis, WyCauses candidates)
{
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms) {
        const char *project = g_hash_table_lookup(symptom->facts, "project");
        if (diagnosis->project || !project || !(symptom->causes & candidates))
            continue;
        diagnosis->project = g_strdup(project);
        diagnosis->module = g_strdup(symptom->module);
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

    diagnosis->text = g_steal_pointer(&clean);
    wy_symptoms_find(diagnosis, profile_set);
    WyCauses candidates = weigh(diagnosis->symptoms);
    blame(diagnosis, candidates);
    wy_diagnosis_conclude(diagnosis, candidates);
    return diagnosis;
}

static bool installs_a_wheel(const WyDiagnosis *diagnosis)
{
    WY_EACH (const WyFix, fix, diagnosis->fixes)
        WY_EACH (const char, command, fix->commands)
            if (wy_matches("^wheelyard install \\S+ --env", command))
                return true;
    return false;
}

static const WyPublicWheel *next_for_another_torch(WySearch *search, const WyStack *stack)
{
    for (const WyPublicWheel *wheel; (wheel = wy_search_next_far(search));) {
        g_autoptr(GPtrArray) tags = wy_wheel_name_tags(wheel->name);
        WY_EACH (const char, tag, tags)
            if (wy_tag_admits_python(tag, stack->python) && wy_tag_admits_platform(tag, stack))
                return wheel;
    }
    return NULL;
}

static void read_search(GHashTable *facts, WySearch *search, const WyStack *stack)
{
    const WyPublicWheel *wheel = wy_search_next(search);
    if (!wheel && wy_search_report(search)->failed == 0 &&
        (wheel = next_for_another_torch(search, stack))) {
        g_autoptr(WyBuildConfig) config = wy_public_wheel_config(wheel, stack);
        if (!config)
            return;
        wy_map_set(facts, "wheel_torch", config->torch);
        wy_map_set(facts, "wheel_cuda", config->cuda);
        g_hash_table_insert(facts, g_strdup("wheel_index"), wy_torch_index_url(config->cuda));
    }
    if (wheel) {
        wy_map_set(facts, "public_wheel", wheel->link->filename);
        wy_map_set(facts, "publisher", wheel->source->publisher);
    }
}

void wy_diagnosis_name_wheel(WyDiagnosis *diagnosis, WyProfileSet *profile_set)
{
    g_autoptr(WyStack) stack = wy_record_copy(&wy_stack_type, &diagnosis->stack);
    if (!stack->torch || !stack->python || !stack->os || !installs_a_wheel(diagnosis))
        return;
    g_autoptr(WySourceTable) table = wy_source_table_load(NULL);
    const WyPublicProject *project =
        table ? wy_source_table_project(table, diagnosis->project) : NULL;
    wy_take(&stack->torch, wy_parse_torch(stack->torch, NULL));
    if (!project || !stack->torch)
        return;

    wy_stack_assume_pypi(stack, NULL);
    g_autoptr(GPtrArray) none = wy_strings_new();
    const WySourceChoice choice = {table, none, none};
    const WyWanted wanted = wy_wanted_on(stack, profile_set, table);
    g_autoptr(WySearch) search = wy_search_new(&choice, project->name, &wanted);
    read_search(diagnosis->facts, search, stack);
    wy_diagnosis_conclude(diagnosis, diagnosis->candidates);
}

static json_t *report_causes(WyCauses causes)
{
    json_t *names = json_array();
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes())
        if (causes & wy_causes_named(cause->name) & ~WY_CAUSES(WY_CAUSE_UNKNOWN))
            json_array_append_new(names, json_string(cause->name));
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
        json_object_del(json, "facts");
        json_array_append_new(symptoms, json);
    }
    g_autofree char *advice = wy_strings_join(diagnosis->advice, "\n");
    json_t *json = json_object();
    json_object_set_new(json, "cause",
                        json_string(diagnosis->cause ? diagnosis->cause : "unknown"));
    json_object_set_new(json, "candidates", report_causes(diagnosis->candidates));
    json_object_set_new(json, "stack", report_stack(&diagnosis->stack));
    json_object_set_new(json, "advice", wy_json_string(advice));
    json_object_set_new(json, "fixes", wy_records_to_json(&wy_fix_type, diagnosis->fixes));
    json_object_set_new(json, "project", wy_json_string(diagnosis->project));
    json_object_set_new(json, "notes", wy_json_strings(diagnosis->stack.notes));
    json_object_set_new(json, "symptoms", symptoms);
    return json;
}
