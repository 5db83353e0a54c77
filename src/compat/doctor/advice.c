/* From causes to the commands that remove them on the user's machine. */
#include "facts.h"

#define MAX_ALTERNATIVES 3
#define MAX_GUESSES 3

static const WyField wy_fix_fields[] = {
    WY_FIELD(WyFix, cause),
    WY_FIELD(WyFix, text),
    WY_FIELD(WyFix, commands),
    {0},
};
WY_DEFINE_RECORD(WyFix, wy_fix);

/* The data is written for sh. */
static char *for_shell(const char *command, const char *shell)
{
    g_autoptr(GPtrArray) variable = wy_captures("^export (\\w+)=(.*)$", command);
    g_autofree char *value = variable ? wy_replace(variable->pdata[2], "\"", "") : NULL;
    if (variable && wy_equal(shell, "cmd"))
        return g_strdup_printf("set \"%s=%s\"", (char *)variable->pdata[1], value);
    if (variable && wy_equal(shell, "powershell"))
        return g_strdup_printf("$env:%s = \"%s\"", (char *)variable->pdata[1], value);
    return g_strconcat(*command == '"' && wy_equal(shell, "powershell") ? "& " : "", command, NULL);
}

/* NULL if the row does not apply, or needs a fact that is not known. */
static WyFix *fill_row(const WyFixRow *row, WyFacts *facts)
{
    g_autoptr(WyFix) fix = wy_fix_new();
    if (!row->say || !wy_facts_meet(facts, &row->conditions) ||
        !(fix->text = wy_facts_fill(facts, row->say)))
        return NULL;
    WY_EACH (const char, line, row->run) {
        g_autofree char *command = wy_facts_fill_command(facts, line);
        if (!command)
            return NULL;
        if (*command)
            g_ptr_array_add(fix->commands, for_shell(command, wy_facts_get(facts, "shell")));
    }
    fix->cause = g_strdup(wy_facts_get(facts, "cause"));
    return g_steal_pointer(&fix);
}

/* Of the shared rows with one name, the first that applies is taken. */
static WyFix *fix_of(const WyFixRow *row, WyFacts *facts)
{
    if (!row->use)
        return fill_row(row, facts);
    if (!wy_facts_meet(facts, &row->conditions))
        return NULL;
    WyFix *fix = NULL;
    WY_EACH (const WyFixRow, shared, wy_doctor_fixes())
        if (!fix && wy_equal(shared->name, row->use))
            fix = fill_row(shared, facts);
    return fix;
}

static bool is_new(const GPtrArray *fixes, const WyFix *fix)
{
    g_autofree char *commands = wy_strings_join(fix->commands, "\n");
    WY_EACH (const WyFix, known, fixes) {
        g_autofree char *others = wy_strings_join(known->commands, "\n");
        if (wy_equal(known->text, fix->text) || (*commands && wy_equal(commands, others)))
            return false;
    }
    return true;
}

/* Adds up to `limit` fixes. Returns the first that applies, even if the list had it, or NULL. */
static WyFix *add_fixes(GPtrArray *fixes, const GPtrArray *rows, WyFacts *facts, guint limit)
{
    WyFix *first = NULL;
    WY_EACH (const WyFixRow, row, rows) {
        g_autoptr(WyFix) fix = limit ? fix_of(row, facts) : NULL;
        if (!fix)
            continue;
        first = first ? first : wy_record_copy(&wy_fix_type, fix);
        if (is_new(fixes, fix)) {
            g_ptr_array_add(fixes, g_steal_pointer(&fix));
            limit--;
        }
    }
    return first;
}

static const WyRule *rule_of(const WySymptom *symptom)
{
    WY_EACH (const WyRule, rule, wy_doctor_rules())
        if (wy_equal(rule->name, symptom->rule))
            return rule;
    return NULL;
}

static const WyCauseRow *cause_named(const char *name)
{
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes())
        if (wy_equal(cause->name, name))
            return cause;
    return NULL;
}

/* The symptom that says most about a cause: one that proves it, or else the gravest. */
static WySymptom *witness_of(const WyDiagnosis *diagnosis, WyCauses cause)
{
    WySymptom *witness = NULL;
    WY_EACH (WySymptom, symptom, diagnosis->symptoms) {
        if (symptom->causes == cause)
            return symptom;
        if (!witness && symptom->causes & cause)
            witness = symptom;
    }
    return witness;
}

/* A rule's own fixes take the place of those of its cause. */
static void remove_cause(WyDiagnosis *diagnosis, const WyFacts *paste, const char *name,
                         guint limit)
{
    WySymptom *symptom = witness_of(diagnosis, wy_causes_named(name));
    g_autoptr(WySymptom) given =
        symptom ? wy_record_copy(&wy_symptom_type, symptom) : wy_symptom_new();
    wy_map_set(given->facts, "cause", name);
    if (diagnosis->project)
        wy_map_set(given->facts, "project", diagnosis->project);
    g_autoptr(WyFacts) facts = wy_facts_with(paste, given->facts);

    const WyRule *rule = symptom ? rule_of(symptom) : NULL;
    g_autoptr(WyFix) own = rule ? add_fixes(diagnosis->fixes, rule->fix, facts, limit) : NULL;
    if (own)
        wy_set(&symptom->mend, own->text);
    else
        wy_fix_free(add_fixes(diagnosis->fixes, cause_named(name)->fix, facts, limit));
}

/* From the likeliest: in the order of the rules that named them, and then of the table. */
static GPtrArray *names_of_candidates(const WyDiagnosis *diagnosis)
{
    g_autoptr(GPtrArray) all = wy_strings_new();
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms)
        if (rule_of(symptom))
            wy_strings_extend(all, rule_of(symptom)->causes);
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes())
        wy_strings_add(all, cause->name);

    GPtrArray *names = wy_strings_new();
    WY_EACH (const char, name, all)
        if (diagnosis->candidates & wy_causes_named(name) & ~WY_CAUSES(WY_CAUSE_UNKNOWN))
            wy_strings_add_once(names, name);
    return names;
}

static void write_advice(WyDiagnosis *diagnosis)
{
    g_ptr_array_set_size(diagnosis->advice, 0);
    WY_EACH (const WyFix, fix, diagnosis->fixes) {
        g_autofree char *text = wy_text_one_line(fix->text);
        const WyCauseRow *cause = cause_named(fix->cause);
        if (diagnosis->cause && fix_index > 0)
            wy_strings_addf(diagnosis->advice, "Otherwise: %s", text);
        else if (diagnosis->cause || !cause || wy_equal(fix->cause, "unknown"))
            wy_strings_add(diagnosis->advice, text);
        else
            wy_strings_addf(diagnosis->advice, "If %s (%s): %s", cause->check, cause->name, text);
        WY_EACH (const char, command, fix->commands)
            wy_strings_addf(diagnosis->advice, "  %s", command);
    }
}

void wy_diagnosis_conclude(WyDiagnosis *diagnosis, WyCauses candidates)
{
    diagnosis->candidates = candidates;
    wy_set(&diagnosis->cause, wy_causes_decide(candidates));
    g_ptr_array_set_size(diagnosis->fixes, 0);

    g_autoptr(WyFacts) paste = wy_facts_new(diagnosis);
    g_autoptr(GPtrArray) names = names_of_candidates(diagnosis);
    if (!diagnosis->cause) {
        g_autoptr(GHashTable) given = wy_map_new();
        wy_map_set(given, "cause", "unknown");
        if (names->len)
            g_hash_table_insert(given, g_strdup("candidates"), wy_strings_join(names, ", "));
        g_autoptr(WyFacts) facts = wy_facts_with(paste, given);
        wy_fix_free(add_fixes(diagnosis->fixes, cause_named("unknown")->fix, facts, 1));
    }
    WY_EACH (const char, name, names)
        if (diagnosis->fixes->len <= MAX_GUESSES)
            remove_cause(diagnosis, paste, name, diagnosis->cause ? MAX_ALTERNATIVES : 1);
    write_advice(diagnosis);
}

void wy_diagnosis_prefer(WyDiagnosis *diagnosis, const char *text, const GPtrArray *commands)
{
    WyFix *fix = wy_fix_new();
    fix->cause = g_strdup(diagnosis->cause ? diagnosis->cause : "unknown");
    fix->text = g_strdup(text);
    wy_strings_extend(fix->commands, commands);
    /* With no cause, the first is how to find one. */
    g_ptr_array_insert(diagnosis->fixes, !diagnosis->cause && diagnosis->fixes->len, fix);
    write_advice(diagnosis);
}

bool wy_diagnosis_wants_wheel(const WyDiagnosis *diagnosis)
{
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes())
        if (cause->wheel && diagnosis->candidates & wy_causes_named(cause->name))
            return diagnosis->project && !wy_equal(diagnosis->project, "torch");
    return false;
}
