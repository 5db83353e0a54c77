#include "rule.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

struct WyRule {
    GPtrArray *conditions[WY_AXES];
    /* What each value of an axis gave, since a large matrix asks about the same few many times. */
    GHashTable *answers[WY_AXES];
    GPtrArray *parts; /* on the matrix's own axes, as wy_variant_parts() gives them */
};

/* Here "2.13" stands for every patch of that minor. */
static char *parse_torch_bound(const char *text, GError **error)
{
    g_autofree char *torch = wy_parse_torch(text, error);
    if (!torch)
        return NULL;
    return wy_matches("\\d\\.\\d+\\.\\d", text) ? g_strdup(torch) : wy_version_prefix(torch, 2);
}

static char *parse_condition(const char *text, WyTextParser parse_value, GError **error)
{
    g_autoptr(GPtrArray) clauses = wy_strings_split(text, ",");
    g_autoptr(GPtrArray) parsed = wy_strings_new();
    guint comparisons = 0;
    WY_EACH (const char, clause, clauses) {
        g_autoptr(GPtrArray) parts = wy_captures("(?s)^([<>]=?|[!=]=)? *(.*?)(?:\\.\\*)?$", clause);
        const char *sign = parts->pdata[1], *bound = parts->pdata[2];
        bool is_major = *sign && parse_value != wy_parse_os && wy_matches("^\\d{1,2}$", bound);
        g_autofree char *value = is_major ? g_strdup(bound) : parse_value(bound, error);
        if (!value)
            return NULL;
        if (strpbrk(sign, "<>") && !g_ascii_isdigit(*value))
            return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" has no order; name it plainly",
                                value);
        comparisons += *sign != '\0';
        wy_strings_addf(parsed, "%s%s", sign, value);
    }
    if (parsed->len == 0 || (comparisons && comparisons < parsed->len))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" must be values or comparisons; for either, write a list", text);
    return wy_strings_join(parsed, ",");
}

static char *parse_torch(const char *text, GError **error)
{
    return parse_condition(text, parse_torch_bound, error);
}

static char *parse_cuda(const char *text, GError **error)
{
    return parse_condition(text, wy_parse_cuda, error);
}

static char *parse_python(const char *text, GError **error)
{
    return parse_condition(text, wy_parse_python, error);
}

static char *parse_os(const char *text, GError **error)
{
    return parse_condition(text, wy_parse_os, error);
}

static const WyField rule_fields[] = {
    {"torch", WY_FIELD_STRINGS, offsetof(WyRule, conditions[WY_AXIS_TORCH]), .parse = parse_torch},
    {"cuda", WY_FIELD_STRINGS, offsetof(WyRule, conditions[WY_AXIS_CUDA]), .parse = parse_cuda},
    {"python", WY_FIELD_STRINGS, offsetof(WyRule, conditions[WY_AXIS_PYTHON]),
     .parse = parse_python},
    {"os", WY_FIELD_STRINGS, offsetof(WyRule, conditions[WY_AXIS_OS]), .parse = parse_os},
    {0},
};
static const WyRecordType rule_type = {sizeof(WyRule), rule_fields};

char *wy_condition_parse(WyAxis axis, const char *text, GError **error)
{
    return rule_fields[axis].parse(text, error);
}

WyRule *wy_rule_read(const WyYaml *node, WyVariantAxes *axes, GError **error)
{
    g_autoptr(WyRule) rule = wy_record_new(&rule_type);
    for (int axis = 0; axis < WY_AXES; axis++)
        rule->answers[axis] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!wy_yaml_read(node, &rule_type, rule, wy_variant_axes_names(axes), error) ||
        !(rule->parts = wy_variant_parts(axes, node, error)))
        return NULL;

    guint named = 0;
    WY_EACH (const GPtrArray, parts, rule->parts)
        named += parts->len;
    for (int axis = 0; axis < WY_AXES; axis++) {
        const WyYaml *given = wy_yaml_get(node, rule_fields[axis].name);
        if (given && rule->conditions[axis]->len == 0)
            return wy_yaml_fail_null(given, error,
                                     "\"%s\" has no value; give one, or remove the key",
                                     rule_fields[axis].name);
        named += given != NULL;
    }
    if (named == 0)
        return wy_yaml_fail_null(node, error,
                                 "this rule names no axis; give torch, cuda, python or os");
    return g_steal_pointer(&rule);
}

void wy_rule_free(void *pointer)
{
    WyRule *rule = pointer;
    for (int axis = 0; axis < WY_AXES; axis++)
        g_hash_table_unref(rule->answers[axis]);
    g_clear_pointer(&rule->parts, g_ptr_array_unref);
    wy_record_free(&rule_type, rule);
}

/* A version is compared only as far as the bound is written, so "<=2.14" takes in 2.14.1. */
static bool meets_comparison(const char *clause, const char *value)
{
    const char *bound = clause + strspn(clause, "<>=!");
    if (!g_ascii_isdigit(*bound) || (g_str_has_suffix(bound, "t") && strchr("=!", *clause)))
        return g_str_equal(bound, value) == (*clause == '=');
    if (!g_ascii_isdigit(*value))
        return false;

    g_autofree char *plain_clause = wy_substitute("t$", clause, "");
    g_autofree char *plain_value = wy_substitute("t$", value, "");
    WyVersion limit;
    wy_version_parse(plain_clause + (bound - clause), &limit);
    g_autofree char *prefix = wy_version_prefix(plain_value, limit.parts);
    return wy_specifier_admits(plain_clause, limit.parts == 3 ? plain_value : prefix);
}

bool wy_condition_admits(const char *condition, const char *value)
{
    g_autoptr(GPtrArray) clauses = wy_strings_split(condition, ",");
    bool are_values = g_ascii_isalnum(*condition);
    WY_EACH (const char, clause, clauses) {
        bool is_its_minor = g_str_has_prefix(value, clause) && value[strlen(clause)] == '.';
        if (are_values && (is_its_minor || g_str_equal(clause, value)))
            return true;
        if (!are_values && !meets_comparison(clause, value))
            return false;
    }
    return !are_values;
}

static bool axis_matches(const WyRule *rule, int axis, const char *value)
{
    void *known;
    if (rule->conditions[axis]->len == 0)
        return true;
    if (g_hash_table_lookup_extended(rule->answers[axis], value, NULL, &known))
        return known;

    bool matches = false;
    WY_EACH (const char, condition, rule->conditions[axis])
        matches = matches || wy_condition_admits(condition, value);
    g_hash_table_insert(rule->answers[axis], g_strdup(value), GINT_TO_POINTER(matches));
    return matches;
}

bool wy_rule_matches(const WyRule *rule, const WyBuildConfig *config)
{
    return axis_matches(rule, WY_AXIS_TORCH, config->torch) &&
           axis_matches(rule, WY_AXIS_CUDA, config->cuda) &&
           axis_matches(rule, WY_AXIS_PYTHON, config->python) &&
           axis_matches(rule, WY_AXIS_OS, config->os) &&
           wy_variant_has_parts(config->variant, rule->parts);
}
