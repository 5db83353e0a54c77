#include "symptom.h"

#include "facts.h"
#include "inference.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

static const WyField wy_symptom_fields[] = {
    WY_ENUM(WySymptom, severity, wy_severity_names),
    WY_FIELD(WySymptom, causes),
    WY_FIELD(WySymptom, evidence),
    WY_FIELD(WySymptom, meaning),
    WY_FIELD(WySymptom, mend),
    WY_FIELD(WySymptom, module),
    WY_RECORD(WySymptom, history, wy_history_type),
    WY_FIELD(WySymptom, rule),
    WY_FIELD(WySymptom, source),
    WY_FIELD(WySymptom, facts),
    {0},
};
WY_DEFINE_RECORD(WySymptom, wy_symptom);

typedef struct {
    WyDiagnosis *diagnosis;
    WyProfileSet *profile_set;
    WyFacts *facts;
    GHashTable *hits;  /* by pattern, since rules share them */
    GHashTable *lines; /* those that a rule has taken */
} Search;

char *wy_symptom_quote(const char *line)
{
    bool fits = strlen(line) <= WY_MAX_REASON_CHARS / 2;
    g_autofree char *shorter =
        fits ? g_strdup(line)
             : wy_paste_replace(line, "(?<![^\\s'\"(])[^\\s'\"(]{0,1000}/(?=[^\\s/]{1,80}/[^\\s/])",
                                "");
    return wy_text_one_line(shorter);
}

/* From the start of the hit's own traceback, as far as a line's limit allows. */
static char *traceback_before(const char *text, const WyHit *hit)
{
    const char *start = hit->start - MIN(hit->start - text, WY_MAX_LINE_BYTES);
    const char *own = g_strrstr_len(start, hit->start - start, "Traceback (");
    start = own ? own : start;
    return g_utf8_make_valid(start, hit->start - start);
}

static void read_hit(GHashTable *facts, const char *text, const WyHit *hit)
{
    g_autoptr(GPtrArray) names = wy_map_keys(hit->named);
    WY_EACH (const char, name, names)
        g_hash_table_insert(facts, g_strdup(name),
                            g_utf8_make_valid(g_hash_table_lookup(hit->named, name), -1));
    g_hash_table_insert(facts, g_strdup("line"), wy_paste_line(text, hit));
    g_hash_table_insert(facts, g_strdup("traceback"), traceback_before(text, hit));
}

static void set_fact(WySymptom *symptom, WyFacts *facts, const char *name, const char *sentence)
{
    char *value = sentence ? wy_facts_fill(facts, sentence) : NULL;
    if (value)
        g_hash_table_insert(symptom->facts, g_strdup(name), value);
}

static void infer_from_symbol(WySymptom *symptom, WyFacts *facts, const Search *search)
{
    const char *symbol = wy_facts_get(facts, "symbol"), *cxx11 = wy_facts_get(facts, "cxx11_abi");
    WyStringAbi stated = !cxx11                    ? WY_STRING_ABI_NONE
                         : wy_equal(cxx11, "True") ? WY_STRING_ABI_CXX11
                                                   : WY_STRING_ABI_OLD;
    if (symbol)
        wy_history_infer(symptom, symbol, stated, &search->diagnosis->stack, search->profile_set);
}

/* Drops the causes that the stack rules out, unless that leaves none. */
static void rule_out(WySymptom *symptom, WyFacts *facts, const WyStack *stack)
{
    WyCauses version = WY_CAUSES(WY_CAUSE_TORCH_VERSION);
    if (wy_stack_is_prerelease(stack) && symptom->causes & version)
        symptom->causes = (symptom->causes & ~version) | WY_CAUSES(WY_CAUSE_TORCH_PRERELEASE);

    WyCauses left = symptom->causes;
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes()) {
        WyCauses one = wy_causes_named(cause->name);
        if (left & one && !wy_facts_meet(facts, &cause->conditions))
            left &= ~one;
    }
    symptom->causes = left ? left : symptom->causes;
}

/* Decides among the causes, if the paste also shows what the binary was built for. */
static void prove(WySymptom *symptom, WyFacts *facts)
{
    WY_EACH (const WyRule, proof, wy_doctor_proofs()) {
        if (wy_causes_decide(symptom->causes))
            return;
        WyCauses proven = wy_rule_causes(proof) & symptom->causes;
        g_autofree char *why = proven && wy_facts_meet(facts, &proof->conditions)
                                   ? wy_facts_fill(facts, proof->meaning)
                                   : NULL;
        if (why) {
            symptom->causes = proven;
            wy_setf(&symptom->meaning, "%s; %s", symptom->meaning, why);
        }
    }
}

/* NULL if the rule's conditions do not hold. */
static WySymptom *symptom_of(const WyRule *rule, const WyHit *hit, const Search *search)
{
    g_autoptr(WySymptom) symptom = wy_symptom_new();
    read_hit(symptom->facts, search->diagnosis->text, hit);
    g_autoptr(WyFacts) read = wy_facts_with(search->facts, symptom->facts);
    if (!wy_facts_meet(read, &rule->conditions))
        return NULL;
    g_autoptr(GPtrArray) names = wy_map_keys(rule->set);
    WY_EACH (const char, name, names)
        set_fact(symptom, read, name, g_hash_table_lookup(rule->set, name));
    set_fact(symptom, read, "package", rule->project);

    g_autoptr(WyFacts) facts = wy_facts_with(search->facts, symptom->facts);
    if (!(symptom->meaning = wy_facts_fill(facts, rule->meaning)))
        return NULL;
    symptom->rule = g_strdup(rule->name);
    symptom->source = g_strdup(rule->source);
    symptom->evidence = wy_symptom_quote(wy_facts_get(facts, "line"));
    symptom->module = g_strdup(wy_facts_get(facts, "module"));
    symptom->severity = rule->severity;
    if (wy_facts_get(facts, "caught"))
        symptom->severity = MAX(symptom->severity, WY_SEVERITY_WARNING);
    set_fact(symptom, facts, "project", "{project}");

    symptom->causes = wy_rule_causes(rule);
    if (rule->infer == WY_INFER_SYMBOL)
        infer_from_symbol(symptom, facts, search);
    rule_out(symptom, facts, &search->diagnosis->stack);
    prove(symptom, facts);
    return g_steal_pointer(&symptom);
}

/* An error that repeats counts once. */
static bool is_new(const GPtrArray *symptoms, const WySymptom *symptom)
{
    WY_EACH (const WySymptom, known, symptoms)
        if (wy_equal(known->meaning, symptom->meaning) && known->causes == symptom->causes &&
            known->severity <= symptom->severity)
            return false;
    return true;
}

static const GPtrArray *hits_of(const WyRule *rule, const Search *search)
{
    if (!g_hash_table_contains(search->hits, rule->pattern))
        g_hash_table_insert(search->hits, rule->pattern,
                            wy_paste_find(search->diagnosis->text, rule->pattern));
    return g_hash_table_lookup(search->hits, rule->pattern);
}

/* A line counts for the first rule that fits it. */
static void apply(const WyRule *rule, const Search *search)
{
    GPtrArray *symptoms = search->diagnosis->symptoms;
    const GPtrArray *hits = hits_of(rule, search);
    WY_EACH (const WyHit, hit, hits) {
        if (rule->first && hit_index > 0)
            return;
        g_autofree char *line = wy_paste_line(search->diagnosis->text, hit);
        g_autoptr(WySymptom) symptom =
            g_hash_table_contains(search->lines, line) ? NULL : symptom_of(rule, hit, search);
        if (!symptom)
            continue;
        g_hash_table_add(search->lines, g_steal_pointer(&line));
        if (is_new(symptoms, symptom))
            g_ptr_array_add(symptoms, g_steal_pointer(&symptom));
    }
}

static int compare_severity(const void *a, const void *b)
{
    return (int)((const WySymptom *)a)->severity - (int)((const WySymptom *)b)->severity;
}

void wy_symptoms_find(WyDiagnosis *diagnosis, WyProfileSet *profile_set)
{
    g_autoptr(WyFacts) facts = wy_facts_new(diagnosis);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) hits =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    WY_EACH (const WyRule, rule, wy_doctor_rules())
        apply(rule, &(Search){diagnosis, profile_set, facts, hits, lines});

    GPtrArray *symptoms = diagnosis->symptoms;
    wy_list_sort(symptoms, compare_severity);
    WY_EACH (const WySymptom, symptom, symptoms)
        if (symptom_index > 0 && symptom->severity == WY_SEVERITY_ASIDE)
            g_ptr_array_set_size(symptoms, (gint)symptom_index);
}
