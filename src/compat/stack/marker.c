#include "wheelyard/compat/stack/marker.h"

#include "wheelyard/util/formats/version.h"

#include <string.h>

#define MAX_TOKENS 256

typedef struct {
    const GPtrArray *tokens;
    guint at;
    const WyStack *stack;
    WyTruth extra;
    bool malformed;
} Parser;

static const struct {
    const char *variable, *on_linux, *on_windows, *on_macos;
} system_names[] = {
    {"sys_platform", "linux", "win32", "darwin"},
    {"platform_system", "Linux", "Windows", "Darwin"},
    {"os_name", "posix", "nt", "posix"},
};

static const char *machine_of(const WyStack *stack)
{
    bool is_arm = wy_equal(stack->arch, "aarch64");
    if (wy_equal(stack->os, "windows"))
        return is_arm ? "ARM64" : "AMD64";
    return wy_equal(stack->os, "linux") ? (is_arm ? "aarch64" : "x86_64") : NULL;
}

/* A literal's text, or a variable's value; NULL if the stack does not say. */
static char *value_of(const char *token, const WyStack *stack)
{
    if (*token == '"' || *token == '\'')
        return g_strndup(token + 1, strlen(token) - 2);
    if (stack->python && g_str_equal(token, "python_version"))
        return wy_capture("^(\\d+\\.\\d+)", stack->python);
    if (stack->python && g_str_equal(token, "python_full_version"))
        return wy_capture("^(\\d+\\.\\d+\\.\\d+)", stack->python);
    if (g_str_equal(token, "platform_machine"))
        return g_strdup(machine_of(stack));
    for (size_t i = 0; stack->os && i < G_N_ELEMENTS(system_names); i++)
        if (g_str_equal(token, system_names[i].variable))
            return g_strdup(wy_equal(stack->os, "linux")     ? system_names[i].on_linux
                            : wy_equal(stack->os, "windows") ? system_names[i].on_windows
                                                             : system_names[i].on_macos);
    return NULL;
}

static WyTruth truth(bool value)
{
    return value ? WY_YES : WY_NO;
}

static WyTruth compare(const char *left, const char *relation, const char *right)
{
    g_autofree char *specifier = g_strconcat(relation, right, NULL);
    if (g_str_has_suffix(relation, "in"))
        return truth((strstr(right, left) != NULL) == g_str_equal(relation, "in"));
    if (g_ascii_isdigit(*left) && wy_specifier_is_valid(specifier))
        return truth(wy_specifier_admits(specifier, left));
    if (g_str_equal(relation, "==") || g_str_equal(relation, "!="))
        return truth(g_str_equal(left, right) == (*relation == '='));
    return WY_MAYBE;
}

static const char *next(Parser *parser)
{
    const char *token = wy_list_at(parser->tokens, parser->at++);
    parser->malformed |= !token;
    return token ? token : "";
}

static bool take(Parser *parser, const char *token)
{
    bool found = wy_equal(wy_list_at(parser->tokens, parser->at), token);
    parser->at += found;
    return found;
}

static WyTruth read_or(Parser *parser);

static WyTruth read_term(Parser *parser)
{
    if (take(parser, "(")) {
        WyTruth inner = read_or(parser);
        parser->malformed |= !take(parser, ")");
        return inner;
    }
    const char *first = next(parser);
    const char *relation = next(parser);
    const char *second = next(parser);
    if (g_str_equal(first, "extra") || g_str_equal(second, "extra"))
        return g_str_equal(relation, "==") ? parser->extra : WY_MAYBE;
    g_autofree char *left = value_of(first, parser->stack);
    g_autofree char *right = value_of(second, parser->stack);
    return left && right ? compare(left, relation, right) : WY_MAYBE;
}

static WyTruth read_and(Parser *parser)
{
    WyTruth all = WY_YES;
    do {
        WyTruth term = read_term(parser);
        all = MIN(all, term);
    } while (take(parser, "and"));
    return all;
}

static WyTruth read_or(Parser *parser)
{
    WyTruth any = WY_NO;
    do {
        WyTruth term = read_and(parser);
        any = MAX(any, term);
    } while (take(parser, "or"));
    return any;
}

WyTruth wy_marker_holds(const char *marker, const WyStack *stack, WyTruth extra)
{
    if (!marker)
        return WY_YES;
    g_autoptr(GPtrArray) tokens =
        wy_capture_all("(\"[^\"]*\"|'[^']*'|not\\s+in\\b|[\\w.]+|[<>=!~]+|[()])", marker);
    if (tokens->len > MAX_TOKENS)
        return WY_MAYBE;
    Parser parser = {tokens, 0, stack, extra};
    WyTruth answer = read_or(&parser);
    return parser.malformed || parser.at != tokens->len ? WY_MAYBE : answer;
}
