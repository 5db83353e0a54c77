#include "tables.h"

#include "wheelyard/compat/stack/data.h"

#include <string.h>

#define MAX_CAUSES 62

const char *const wy_severity_names[] = {"error", "consequence", "warning", "aside", NULL};
static const char *const inference_names[] = {"nothing", "symbol", NULL};

/* YAML puts a space where a long pattern was folded, before a "|". */
static char *unfold(const char *text, GError **error)
{
    return wy_replace(text, " |", "|");
}

/* Any line of a paste may have been broken at a space, and may have lost that space. */
static char *parse_pattern(const char *text, GError **error)
{
    g_autofree char *unfolded = unfold(text, error);
    return wy_replace(unfolded, " ", "\\s{0,40}+");
}

/* clang-format off */
#define CONDITIONS(Type)                                                                           \
    {"when", WY_FIELD_MAP, offsetof(Type, conditions.when)},                                       \
    {"unless", WY_FIELD_MAP, offsetof(Type, conditions.unless)}
/* clang-format on */

static const WyField fix_fields[] = {
    WY_FIELD(WyFixRow, name), WY_FIELD(WyFixRow, use), CONDITIONS(WyFixRow),
    WY_FIELD(WyFixRow, say),  WY_FIELD(WyFixRow, run), {0},
};
static const WyRecordType fix_type = {sizeof(WyFixRow), fix_fields};

static const WyField rule_fields[] = {
    WY_FIELD_WITH(WyRule, name, .required = true),
    WY_FIELD_WITH(WyRule, pattern, .parse = parse_pattern),
    WY_FIELD(WyRule, first),
    CONDITIONS(WyRule),
    WY_ENUM(WyRule, severity, wy_severity_names),
    WY_FIELD_WITH(WyRule, causes, .separators = " "),
    WY_ENUM(WyRule, infer, inference_names),
    WY_FIELD(WyRule, project),
    WY_FIELD(WyRule, set),
    WY_FIELD_WITH(WyRule, meaning, .required = true),
    WY_RECORDS(WyRule, fix, fix_type),
    WY_FIELD(WyRule, source),
    {0},
};
static const WyRecordType rule_type = {sizeof(WyRule), rule_fields};

static const WyField cause_fields[] = {
    WY_FIELD_WITH(WyCauseRow, name, .required = true),
    CONDITIONS(WyCauseRow),
    WY_FIELD_WITH(WyCauseRow, check, .required = true),
    WY_FIELD(WyCauseRow, wheel),
    WY_FIELD(WyCauseRow, unprovable),
    WY_RECORDS(WyCauseRow, fix, fix_type),
    {0},
};
static const WyRecordType cause_type = {sizeof(WyCauseRow), cause_fields};

static const WyField fact_fields[] = {
    WY_FIELD_WITH(WyFactRow, name, .required = true),
    CONDITIONS(WyFactRow),
    WY_FIELD(WyFactRow, in),
    WY_FIELD_WITH(WyFactRow, pattern, .parse = unfold),
    WY_FIELD(WyFactRow, last),
    WY_FIELD(WyFactRow, table),
    WY_FIELD(WyFactRow, value),
    WY_FIELD(WyFactRow, command),
    {0},
};
static const WyRecordType fact_type = {sizeof(WyFactRow), fact_fields};

typedef struct {
    GPtrArray *rules, *proofs;
} Rules;

typedef struct {
    GPtrArray *causes, *fixes;
} Causes;

typedef struct {
    GPtrArray *facts;
} Facts;

/* What `update` checks: a bad pattern would abort the program once it was used. */

bool wy_test_is_specifier(const char *test)
{
    return *test && strchr("<>=!", *test);
}

static bool check_pattern(const char *name, const char *pattern, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, &problem);
    return regex || wy_fail(error, WY_ERROR_INPUT, "%s: %s", name, problem->message);
}

static bool check_tests(const char *name, GHashTable *tests, GError **error)
{
    g_autoptr(GPtrArray) facts = wy_map_keys(tests);
    WY_EACH (const char, fact, facts) {
        const char *test = g_hash_table_lookup(tests, fact);
        if (!wy_test_is_specifier(test) && !check_pattern(name, test, error))
            return false;
    }
    return true;
}

static bool check_conditions(const char *name, const WyConditions *conditions, GError **error)
{
    return check_tests(name, conditions->when, error) &&
           check_tests(name, conditions->unless, error);
}

static bool check_fixes(const char *name, const GPtrArray *fixes, GError **error)
{
    WY_EACH (const WyFixRow, fix, fixes) {
        if (!fix->use == !fix->say)
            return wy_fail(error, WY_ERROR_INPUT, "%s: a fix needs either `say` or `use`", name);
        if (!check_conditions(name, &fix->conditions, error))
            return false;
    }
    return true;
}

static bool check_rules(const void *record, GError **error)
{
    const Rules *table = record;
    WY_EACH (const WyRule, rule, table->rules) {
        if (!rule->pattern || !rule->causes->len)
            return wy_fail(error, WY_ERROR_INPUT, "%s needs a pattern and causes", rule->name);
        if (!check_pattern(rule->name, rule->pattern, error) ||
            !check_conditions(rule->name, &rule->conditions, error) ||
            !check_fixes(rule->name, rule->fix, error))
            return false;
    }
    WY_EACH (const WyRule, proof, table->proofs)
        if (!check_conditions(proof->name, &proof->conditions, error))
            return false;
    return true;
}

static bool check_causes(const void *record, GError **error)
{
    const Causes *table = record;
    if (table->causes->len > MAX_CAUSES)
        return wy_fail(error, WY_ERROR_INPUT, "there are more than %d causes", MAX_CAUSES);
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyCauseRow, cause, table->causes) {
        wy_strings_add(names, cause->name);
        if (!check_conditions(cause->name, &cause->conditions, error) ||
            !check_fixes(cause->name, cause->fix, error))
            return false;
    }
    for (const char *const *name = wy_cause_names; *name; name++)
        if (!wy_strings_has(names, *name))
            return wy_fail(error, WY_ERROR_INPUT, "the cause %s is missing", *name);
    return check_fixes("fixes", table->fixes, error);
}

static bool check_facts(const void *record, GError **error)
{
    WY_EACH (const WyFactRow, fact, ((const Facts *)record)->facts)
        if ((fact->pattern && !check_pattern(fact->name, fact->pattern, error)) ||
            !check_conditions(fact->name, &fact->conditions, error))
            return false;
    return true;
}

static const WyField rules_fields[] = {
    WY_RECORDS(Rules, rules, rule_type),
    WY_RECORDS(Rules, proofs, rule_type),
    {0},
};
static const WyRecordType rules_type = {sizeof(Rules), rules_fields};
const WyDataTable wy_doctor_rules_table = {"doctor-rules.yaml", &rules_type, check_rules};

static const WyField causes_fields[] = {
    WY_RECORDS(Causes, causes, cause_type),
    WY_RECORDS(Causes, fixes, fix_type),
    {0},
};
static const WyRecordType causes_type = {sizeof(Causes), causes_fields};
const WyDataTable wy_doctor_causes_table = {"doctor-causes.yaml", &causes_type, check_causes};

static const WyField facts_fields[] = {WY_RECORDS(Facts, facts, fact_type), {0}};
static const WyRecordType facts_type = {sizeof(Facts), facts_fields};
const WyDataTable wy_doctor_facts_table = {"doctor-facts.yaml", &facts_type, check_facts};

const GPtrArray *wy_doctor_rules(void)
{
    return ((const Rules *)wy_data_table(&wy_doctor_rules_table))->rules;
}

const GPtrArray *wy_doctor_proofs(void)
{
    return ((const Rules *)wy_data_table(&wy_doctor_rules_table))->proofs;
}

const GPtrArray *wy_doctor_causes(void)
{
    return ((const Causes *)wy_data_table(&wy_doctor_causes_table))->causes;
}

const GPtrArray *wy_doctor_fixes(void)
{
    return ((const Causes *)wy_data_table(&wy_doctor_causes_table))->fixes;
}

const GPtrArray *wy_doctor_facts(void)
{
    return ((const Facts *)wy_data_table(&wy_doctor_facts_table))->facts;
}

WyCauses wy_causes_named(const char *name)
{
    int number = wy_enum_find(wy_cause_names, name);
    if (number >= 0)
        return WY_CAUSES(number);

    number = WY_CAUSE_COUNT;
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes()) {
        if (g_str_equal(cause->name, name) && number <= MAX_CAUSES)
            return WY_CAUSES(number);
        number += wy_enum_find(wy_cause_names, cause->name) < 0;
    }
    return WY_CAUSES(WY_CAUSE_UNKNOWN);
}

WyCauses wy_rule_causes(const WyRule *rule)
{
    WyCauses causes = 0;
    WY_EACH (const char, name, rule->causes)
        causes |= wy_causes_named(name);
    return causes;
}

const char *wy_causes_decide(WyCauses causes)
{
    if (causes & (causes - 1))
        return NULL;
    WY_EACH (const WyCauseRow, cause, wy_doctor_causes())
        if (!cause->unprovable && causes == wy_causes_named(cause->name))
            return cause->name;
    return NULL;
}
