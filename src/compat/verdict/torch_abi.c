/*
 * Which minor of torch a wheel is for. A C++ layout can change between minors while every symbol
 * stays, and then the wheel links and crashes; so whatever ties it to another minor is a doubt.
 */
#include "judge.h"

#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define MAX_PATCH 9
#define MAY_CRASH "; it uses torch's C++ ABI, so it may link with %s and still crash"

/* Names. */

/* The number in torch2.4.1, torch-2.4, torch_2_4, torch24 or pt24, with dots; or NULL. */
static char *torch_named_in(const char *name)
{
    g_autofree char *number =
        wy_capture("(?i)(?:torch|(?<![a-z])pt)[-_.]?v?([12](?:[._]\\d\\d?|\\d{1,3}))(?!\\d)", name);
    return number ? wy_replace(number, "_", ".") : NULL;
}

/* Without dots, 210 is both 2.10 and 2.1.0. */
static bool names_minor(const char *named, const char *minor)
{
    if (strchr(named, '.'))
        return g_str_equal(named, minor);
    g_autofree char *digits = wy_replace(minor, ".", "");
    bool is_minor = wy_matches("^(11[0-3]|21[1-9])$", named);
    return g_str_has_prefix(named, digits) && strlen(named) <= strlen(digits) + !is_minor;
}

static void judge_label(WyJudge *judge, const char *minor)
{
    const char *version = judge->manifest->version;
    const char *label = version ? strchr(version, '+') : NULL;
    g_autofree char *named = label ? torch_named_in(label) : NULL;
    if (named && !names_minor(named, minor))
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_TORCH_VERSION, "torch",
                      "its label %s names another torch" MAY_CRASH, label, judge->torch);
}

GPtrArray *wy_judge_choose_copies(WyJudge *judge)
{
    const WyManifest *manifest = judge->manifest;
    g_autofree char *minor = wy_version_prefix(judge->stack->torch, 2);
    if (!minor || judge->strict || manifest->needs.torch_abi != WY_TORCH_ABI_CXX)
        return NULL;

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) others = wy_strings_new();
    bool is_served = false;
    WY_EACH (WyBinary, binary, manifest->binaries) {
        g_autofree char *named = torch_named_in(binary->path);
        if (named && !names_minor(named, minor)) {
            wy_strings_add_once(others, named);
            continue;
        }
        g_ptr_array_add(chosen, binary);
        is_served |= named || wy_binary_count_torch_imports(binary) > 0;
    }

    wy_list_sort(others, (GCompareFunc)wy_version_compare);
    g_autofree char *list = wy_strings_join(others, ", ");
    if (!is_served && others->len > 1)
        wy_judge_find(judge, WY_FINDING_PROOF, WY_CAUSE_TORCH_VERSION, "torch",
                      "it has a binary for each of torch %s, and none for %s", list, judge->torch);
    else if (!is_served && others->len == 1)
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_TORCH_VERSION, "torch",
                      "its binaries are named for torch %s" MAY_CRASH, list, judge->torch);
    return others->len > !is_served ? g_steal_pointer(&chosen) : NULL;
}

/* Requirements. */

static bool admits_minor(const char *specifier, const char *minor)
{
    g_autofree char *public = wy_substitute("\\+[^,]*|(?<=\\d)\\.?(dev|a|b|rc)\\d+", specifier, "");
    for (int patch = 0; patch <= MAX_PATCH; patch++) {
        g_autofree char *version = g_strdup_printf("%s.%d", minor, patch);
        if (wy_specifier_admits(public, version))
            return true;
    }
    return false;
}

/* Each one that applies must admit the minor. If none is sure to apply, one of the others must. */
static char *requirement_against(const WyJudge *judge, const char *minor)
{
    g_autofree char *against = NULL;
    bool admitted = false;
    WY_EACH (const char, text, judge->manifest->requires) {
        g_autoptr(WyRequirement) requirement =
            g_ascii_strncasecmp(text, "torch", 5) == 0 ? wy_requirement_parse(text) : NULL;
        if (!requirement || !g_str_equal(requirement->name, "torch"))
            continue;
        WyTruth applies = wy_judge_applies(judge, requirement->marker, WY_MAYBE);
        if (applies == WY_NO)
            continue;
        if (admits_minor(requirement->specifier, minor))
            admitted = true;
        else if (applies == WY_YES)
            return g_strdup(requirement->specifier);
        else
            wy_set(&against, requirement->specifier);
    }
    return admitted ? NULL : g_steal_pointer(&against);
}

void wy_judge_torch_minor(WyJudge *judge)
{
    g_autofree char *minor = wy_version_prefix(judge->stack->torch, 2);
    if (!minor || judge->manifest->needs.torch_abi != WY_TORCH_ABI_CXX)
        return;
    judge_label(judge, minor);
    g_autofree char *against = requirement_against(judge, minor);
    if (against)
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_TORCH_VERSION, "torch",
                      "it is made for torch%s" MAY_CRASH, against, judge->torch);
}

/* Headers, from data/assertions.yaml. */

typedef struct {
    char *minor;
    GHashTable *lines; /* a header's file name to its line numbers, with spaces between */
} Headers;

static const WyField minor_headers_fields[] = {
    WY_FIELD_WITH(Headers, minor, .required = true),
    WY_FIELD(Headers, lines),
    {0},
};
static const WyRecordType minor_headers_type = {sizeof(Headers), minor_headers_fields};

typedef struct {
    GPtrArray *minors;
} Table;

static const WyField assertions_fields[] = {WY_RECORDS(Table, minors, minor_headers_type), {0}};
const WyDataTable wy_assertions_table = {"assertions.yaml",
                                         &(const WyRecordType){sizeof(Table), assertions_fields}};

static const GPtrArray *all_headers(void)
{
    const Table *loaded = wy_data_table(&wy_assertions_table);
    return loaded->minors;
}

/* How many of the binary's assertions these headers hold; 0 unless that is most of them. */
static guint count_matching(const Headers *headers, const WyBinary *binary)
{
    guint matching = 0, listed = 0;
    WY_EACH (const char, place, binary->assertions) {
        g_auto(GStrv) parts = g_strsplit(place, ":", 2);
        const char *lines = *parts && parts[1] ? g_hash_table_lookup(headers->lines, *parts) : NULL;
        if (!lines)
            continue;
        g_autofree char *all = g_strconcat(" ", lines, " ", NULL);
        g_autofree char *one = g_strconcat(" ", parts[1], " ", NULL);
        matching += strstr(all, one) != NULL;
        listed++;
    }
    return 2 * matching > listed ? matching : 0;
}

/* A pre-release may still have the last minor's headers, and so may a minor past the table. */
static bool may_be_own(const WyJudge *judge, const char *minor, guint row)
{
    const Headers *headers = wy_list_at(all_headers(), row);
    const Headers *next = wy_list_at(all_headers(), row + 1);
    if (!next)
        return wy_version_compare(minor, headers->minor) >= 0;
    return g_str_equal(minor, headers->minor) ||
           (g_str_equal(minor, next->minor) && wy_stack_is_prerelease(judge->stack));
}

bool wy_judge_headers(WyJudge *judge, const WyBinary *binary)
{
    g_autofree char *minor = wy_version_prefix(judge->stack->torch, 2);
    if (!minor || binary->assertions->len == 0)
        return false;

    guint own = 0, most = 0;
    g_autoptr(GPtrArray) likeliest = wy_strings_new();
    WY_EACH (const Headers, headers, all_headers()) {
        guint matching = count_matching(headers, binary);
        if (may_be_own(judge, minor, headers_index))
            own = MAX(own, matching);
        if (matching > most)
            g_ptr_array_set_size(likeliest, 0);
        if (matching >= most)
            wy_strings_add(likeliest, headers->minor);
        most = MAX(most, matching);
    }
    if (own == most)
        return false;
    g_autofree char *list = wy_strings_join(likeliest, " or ");
    wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_TORCH_VERSION, "torch",
                  "%s was compiled with the headers of torch %s" MAY_CRASH, binary->path, list,
                  judge->torch);
    return true;
}
