#include "wheelyard/util/formats/version.h"

#include <inttypes.h>
#include <string.h>

static bool is_separator(char c)
{
    return c == '.' || c == '-' || c == '_';
}

static bool take_number(const char **at, int64_t *number)
{
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > 18)
        return false;
    for (*number = 0; digits > 0; digits--)
        *number = *number * 10 + *(*at)++ - '0';
    return true;
}

/* Takes "[sep]WORD[[sep]N]" for the first of `words` that fits, and returns that word. */
static const char *take_suffix(const char **at, const char *const *words, int64_t *number)
{
    const char *start = *at + is_separator(**at);
    for (; *words; words++) {
        if (g_ascii_strncasecmp(start, *words, strlen(*words)) != 0)
            continue;
        *at = start + strlen(*words);
        *at += is_separator(**at);
        if (!take_number(at, number))
            *number = 0;
        return *words;
    }
    return NULL;
}

static bool take_local(const char **at, char *local, size_t size)
{
    size_t length = 0;
    do {
        (*at)++;
        size_t width = 0;
        while (g_ascii_isalnum((*at)[width]))
            width++;
        if (width == 0 || length + width + 2 > size)
            return false;
        if (strspn(*at, "0123456789") == width)
            for (; width > 1 && **at == '0'; width--)
                (*at)++;
        if (length > 0)
            local[length++] = '.';
        for (; width > 0; width--)
            local[length++] = g_ascii_tolower(*(*at)++);
    } while (is_separator(**at));
    return true;
}

bool wy_version_parse(const char *text, WyVersion *version)
{
    static const char *const pre[] = {"alpha", "a", "beta", "b", "preview", "pre", "rc", "c", NULL};
    static const char *const post[] = {"post", "rev", "r", NULL};
    static const char *const dev[] = {"dev", NULL};

    *version = (WyVersion){.pre = -1, .post = -1, .dev = -1};
    if (!text)
        return false;
    const char *at = text + strspn(text, " \t");
    at += g_ascii_tolower(*at) == 'v';
    if (at[strspn(at, "0123456789")] == '!' && take_number(&at, &version->epoch))
        at++;

    for (;; at++) {
        if (version->parts == WY_VERSION_PARTS ||
            !take_number(&at, &version->release[version->parts++]))
            return false;
        if (at[0] != '.' || !g_ascii_isdigit(at[1]))
            break;
    }

    const char *word = take_suffix(&at, pre, &version->pre);
    if (word)
        version->pre_kind = (char)(*word == 'a' || *word == 'b' ? *word : 'r');
    if (at[0] == '-' && g_ascii_isdigit(at[1])) {
        at++;
        take_number(&at, &version->post);
    } else {
        take_suffix(&at, post, &version->post);
    }
    take_suffix(&at, dev, &version->dev);
    if (*at == '+' && !take_local(&at, version->local, sizeof version->local))
        return false;
    return at[strspn(at, " \t")] == '\0';
}

char *wy_version_format(const WyVersion *version)
{
    GString *text = g_string_new(NULL);
    if (version->epoch)
        g_string_append_printf(text, "%" PRId64 "!", version->epoch);
    for (int i = 0; i < version->parts; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? "." : "", version->release[i]);
    if (version->pre_kind)
        g_string_append_printf(text, "%c%s%" PRId64, version->pre_kind,
                               version->pre_kind == 'r' ? "c" : "", version->pre);
    if (version->post >= 0)
        g_string_append_printf(text, ".post%" PRId64, version->post);
    if (version->dev >= 0)
        g_string_append_printf(text, ".dev%" PRId64, version->dev);
    if (*version->local)
        g_string_append_printf(text, "+%s", version->local);
    return g_string_free(text, false);
}

static int compare_release(const WyVersion *a, const WyVersion *b, int parts)
{
    int order = WY_ORDER(a->epoch, b->epoch);
    for (int i = 0; i < parts && order == 0; i++)
        order = WY_ORDER(a->release[i], b->release[i]);
    return order;
}

/* 1.0.dev0 < 1.0a0 < 1.0b0 < 1.0rc0 < 1.0 */
static int phase(const WyVersion *version)
{
    if (version->pre_kind)
        return version->pre_kind;
    return version->dev >= 0 && version->post < 0 ? 0 : 'z';
}

static int compare_public(const WyVersion *a, const WyVersion *b)
{
    int order = compare_release(a, b, WY_VERSION_PARTS);
    order = order ? order : WY_ORDER(phase(a), phase(b));
    order = order ? order : WY_ORDER(a->pre, b->pre);
    order = order ? order : WY_ORDER(a->post, b->post);
    return order ? order : WY_ORDER((uint64_t)a->dev, (uint64_t)b->dev); /* no .dev sorts last */
}

static int compare_local(const char *a, const char *b)
{
    while (*a && *b) {
        size_t m = strcspn(a, "."), n = strcspn(b, ".");
        bool a_number = strspn(a, "0123456789") == m, b_number = strspn(b, "0123456789") == n;
        int order = WY_ORDER(a_number, b_number);
        order = order || !a_number ? order : WY_ORDER(m, n);
        order = order ? order : strncmp(a, b, MIN(m, n));
        order = order ? order : WY_ORDER(m, n);
        if (order)
            return order;
        a += m + (a[m] == '.');
        b += n + (b[n] == '.');
    }
    return WY_ORDER(*a != '\0', *b != '\0');
}

int wy_version_compare(const char *a, const char *b)
{
    WyVersion x, y;
    bool x_valid = wy_version_parse(a, &x), y_valid = wy_version_parse(b, &y);
    if (!x_valid || !y_valid)
        return WY_ORDER(x_valid, y_valid);
    int order = compare_public(&x, &y);
    return order ? order : compare_local(x.local, y.local);
}

void wy_version_raise(char **highest, const char *candidate)
{
    if (wy_version_compare(candidate, *highest) > 0)
        wy_set(highest, candidate);
}

char *wy_version_prefix(const char *text, int parts)
{
    WyVersion version;
    if (!wy_version_parse(text, &version))
        return NULL;
    WyVersion prefix = {.parts = parts, .pre = -1, .post = -1, .dev = -1};
    memcpy(prefix.release, version.release, sizeof prefix.release);
    return wy_version_format(&prefix);
}

bool wy_version_same_prefix(const char *a, const char *b, int parts)
{
    WyVersion x, y;
    return wy_version_parse(a, &x) && wy_version_parse(b, &y) && !compare_release(&x, &y, parts);
}

char *wy_version_public(const char *text)
{
    return g_strndup(text, strcspn(text, "+"));
}

/* Specifiers. */

typedef enum { ARBITRARY, EQUAL, UNEQUAL, COMPATIBLE, AT_MOST, AT_LEAST, BELOW, ABOVE } Operator;
static const char *const operators[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">", NULL};

typedef struct {
    Operator op;
    WyVersion bound;
    bool wildcard;
} Clause;

static bool is_prerelease(const WyVersion *version)
{
    return version->pre_kind || version->dev >= 0;
}

static bool parse_clause(const char *text, Clause *clause)
{
    clause->op = ARBITRARY;
    while (operators[clause->op] && !g_str_has_prefix(text, operators[clause->op]))
        clause->op++;
    if (!operators[clause->op])
        return false;

    const char *rest = text + strlen(operators[clause->op]);
    clause->wildcard = g_str_has_suffix(rest, ".*");
    g_autofree char *bound = g_strndup(rest, strlen(rest) - (clause->wildcard ? 2 : 0));
    if (!wy_version_parse(bound, &clause->bound))
        return false;
    const WyVersion *parsed = &clause->bound;
    if (clause->op > UNEQUAL && (clause->wildcard || *parsed->local))
        return false;
    if (clause->wildcard && (is_prerelease(parsed) || parsed->post >= 0 || *parsed->local))
        return false;
    return clause->op != COMPATIBLE || parsed->parts >= 2;
}

/* "<2.2" leaves out the pre-releases of 2.2, of which 2.2.dev0 is the first. */
static bool is_below(const WyVersion *version, WyVersion bound)
{
    if (!is_prerelease(&bound))
        bound.dev = 0;
    return compare_public(version, &bound) < 0;
}

/* ">2.2" leaves out the post-releases of 2.2. */
static bool is_above(WyVersion version, const WyVersion *bound)
{
    if (version.post >= 0 && bound->post < 0)
        version.post = version.dev = -1;
    return compare_public(&version, bound) > 0;
}

static bool clause_admits(const Clause *clause, const WyVersion *version)
{
    const WyVersion *bound = &clause->bound;
    int order = compare_public(version, bound);
    bool equal = clause->wildcard
                     ? compare_release(version, bound, bound->parts) == 0
                     : order == 0 && (!*bound->local || g_str_equal(bound->local, version->local));
    switch (clause->op) {
    case ARBITRARY:
        return equal && g_str_equal(bound->local, version->local);
    case EQUAL:
        return equal;
    case UNEQUAL:
        return !equal;
    case COMPATIBLE:
        return order >= 0 && compare_release(version, bound, bound->parts - 1) == 0;
    case AT_MOST:
        return order <= 0;
    case AT_LEAST:
        return order >= 0;
    case BELOW:
        return is_below(version, *bound);
    case ABOVE:
        return is_above(*version, bound);
    }
    g_assert_not_reached();
}

/* With no version, says only whether every clause parses. */
static bool evaluate(const char *specifier, const WyVersion *version)
{
    g_autoptr(GPtrArray) clauses = wy_strings_split(specifier, ",");
    WY_EACH (const char, text, clauses) {
        Clause clause;
        if (!parse_clause(text, &clause) || (version && !clause_admits(&clause, version)))
            return false;
    }
    return true;
}

bool wy_specifier_is_valid(const char *specifier)
{
    return evaluate(specifier, NULL);
}

bool wy_specifier_admits(const char *specifier, const char *version)
{
    WyVersion parsed;
    return wy_version_parse(version, &parsed) && evaluate(specifier, &parsed);
}

/* Requirements and names. */

static const WyField wy_requirement_fields[] = {
    WY_FIELD(WyRequirement, name),
    WY_FIELD(WyRequirement, specifier),
    WY_FIELD(WyRequirement, marker),
    {0},
};
WY_DEFINE_RECORD(WyRequirement, wy_requirement);

WyRequirement *wy_requirement_parse(const char *text)
{
    g_autoptr(GPtrArray) parts =
        wy_captures("^\\s*+([A-Za-z0-9][\\w.-]*+)\\s*+(?:\\[[^]]*+\\])?\\s*+"
                    "(?:@\\s*\\S+\\s*|\\(?([^;()]*+)\\)?\\s*+)(?:;\\s*+(.+))?$",
                    text);
    if (!parts || !wy_specifier_is_valid(parts->pdata[2]))
        return NULL;

    WyRequirement *requirement = wy_requirement_new();
    requirement->name = wy_project_normalise(parts->pdata[1]);
    requirement->specifier = wy_replace(parts->pdata[2], " ", "");
    if (*(char *)parts->pdata[3])
        requirement->marker = g_strdup(parts->pdata[3]);
    return requirement;
}

char *wy_project_normalise(const char *name)
{
    GString *normal = g_string_new(NULL);
    for (const char *c = name; *c; c++)
        if (!is_separator(*c))
            g_string_append_c(normal, g_ascii_tolower(*c));
        else if (!is_separator(c[1]))
            g_string_append_c(normal, '-');
    return g_string_free(normal, false);
}

char *wy_project_parse(const char *text, GError **error)
{
    if (!wy_matches("^[A-Za-z0-9]([\\w.-]{0,126}[A-Za-z0-9])?$", text))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a package name; use letters, digits, \"-\" and \"_\"",
                            text);
    return wy_project_normalise(text);
}

bool wy_requires_python_admits(const char *range, const char *python)
{
    if (!range || !python || !wy_specifier_is_valid(range))
        return true;
    g_autofree char *first = wy_substitute("t$", python, "");
    g_autofree char *last = wy_substitute("^\\d+\\.\\d+$", first, "\\0.99");
    return wy_specifier_admits(range, first) || wy_specifier_admits(range, last);
}
