#include "wheelyard/compat/sources/label.h"

#include "wheelyard/compat/stack/build_config.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define DOTTED "\\d\\.\\d+(?:\\.\\d+)?"

static const WyField wy_claim_fields[] = {
    WY_FIELD(WyClaim, torch), WY_FIELD(WyClaim, or_newer), WY_FIELD(WyClaim, cuda), {0}};
WY_DEFINE_RECORD(WyClaim, wy_claim);

/* Each placeholder as it reads once a pattern is escaped, and what it matches. */
static const char *const placeholders[][2] = {
    {"\\*", ".*?"},
    {"\\{torch\\}", "(?<torch>" DOTTED ")(?!\\d)"},
    {"\\{torch_from\\}", "(?<from>" DOTTED ")(?!\\d)"},
    {"\\{torch_short\\}", "(?<short>\\d{2,3})(?!\\d)"},
    {"\\{torch_digits\\}", "(?<digits>\\d{3,4})(?!\\d)"},
    {"\\{cuda\\}", "(?<cuda>cpu|xpu|rocm\\.?\\d[\\d.]*(?<=\\d)|cu\\.?\\d\\d(?:\\.?\\d)?+)(?!\\d)"},
    {"\\{abi\\}", "(?<abi>true|false)"},
};

static GRegex *regex_of(const char *pattern)
{
    g_autofree char *body = g_regex_escape_string(pattern, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(placeholders); i++)
        wy_take(&body, wy_replace(body, placeholders[i][0], placeholders[i][1]));
    g_autofree char *whole = g_strconcat("(?iJ)^", body, "$", NULL);
    return wy_regex(whole);
}

/* The group's text with `find` replaced, or NULL if the pattern has no such group. */
static char *group(const GMatchInfo *match, const char *name, const char *find, const char *with)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? wy_substitute(find, text, with) : NULL;
}

static void read_torch(const GMatchInfo *match, WyClaim *claim)
{
    char *torch = group(match, "from", "^$", "");
    claim->or_newer = torch;
    torch = torch ? torch : group(match, "torch", "^$", "");
    torch = torch ? torch : group(match, "short", "^(\\d)", "\\1.");
    torch = torch ? torch : group(match, "digits", "^(\\d)(\\d+)(\\d)$", "\\1.\\2.\\3");
    if (torch)
        wy_take(&claim->torch, torch);
}

static void read_build(const GMatchInfo *match, WyClaim *claim)
{
    g_autofree char *cuda = group(match, "cuda", "^cu\\.?|(?<=rocm)\\.", "");
    g_autofree char *abi = group(match, "abi", "^$", "");
    if (cuda)
        wy_take(&claim->cuda, wy_substitute("^(\\d\\d)(\\d)$", cuda, "\\1.\\2"));
    if (abi)
        claim->string_abi = g_str_equal(abi, "true") ? WY_STRING_ABI_CXX11 : WY_STRING_ABI_OLD;
}

bool wy_label_read(const char *label, const GPtrArray *patterns, WyClaim *claim)
{
    WY_EACH (const char, pattern, patterns) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex_of(pattern), label, 0, &match))
            continue;
        read_torch(match, claim);
        read_build(match, claim);
        return true;
    }
    return false;
}

char *wy_label_fill(const char *url, const char *torch, const char *cuda)
{
    if ((!torch && strstr(url, "{torch")) || (!cuda && strstr(url, "{cuda}")))
        return NULL;
    g_autofree char *release = wy_version_prefix(torch ? torch : "0", 3);
    g_autofree char *minor = wy_version_prefix(release, 2);
    g_autofree char *base = g_strconcat(minor, ".0", NULL);
    g_autofree char *digits = wy_replace(release, ".", "");
    g_autofree char *shorter = wy_replace(minor, ".", "");
    g_autofree char *tag = wy_cuda_tag(cuda ? cuda : "");
    const char *const values[][2] = {{"{torch}", release},
                                     {"{torch_base}", base},
                                     {"{torch_digits}", digits},
                                     {"{torch_short}", shorter},
                                     {"{cuda}", tag}};
    char *filled = g_strdup(url);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        wy_take(&filled, wy_replace(filled, values[i][0], values[i][1]));
    return filled;
}
