/* An undefined symbol of torch: which builds export it, what it became, and why it is missing. */
#include "inference.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#define CAUSE(name) WY_CAUSES(WY_CAUSE_##name)

static const WyField wy_history_fields[] = {
    WY_FIELD(WyHistory, symbol),      WY_FIELD(WyHistory, name),
    WY_FIELD(WyHistory, exported_by), WY_FIELD(WyHistory, compared_with),
    WY_FIELD(WyHistory, became),      {0},
};
WY_DEFINE_RECORD(WyHistory, wy_history);

static bool is_whole(const char *symbol)
{
    g_autofree char *name = wy_symbol_demangle(symbol);
    return !g_str_equal(name, symbol);
}

/* The longest run that the atlas knows is right; failing that, the longest that demangles. */
char *wy_history_join_symbol(const char *lines)
{
    g_autoptr(GPtrArray) pieces = wy_strings_split(lines, " \n");
    g_autoptr(GString) run = g_string_new(NULL);
    /* Markdown takes the underscores at both ends for the marks of italics. */
    g_string_append(run, wy_matches("^Z(N|T[VI]N)", lines) ? "_" : "");
    char *best = g_strconcat(run->str, pieces->pdata[0], NULL);
    bool known = false;
    WY_EACH (const char, piece, pieces) {
        g_string_append(run, piece);
        bool found = wy_atlas_exports(run->str, NULL) || wy_cuda_call_since(run->str);
        if (found || (!known && is_whole(run->str)))
            wy_set(&best, run->str);
        known |= found;
    }
    g_autofree char *closed = g_strconcat(best, "_", NULL);
    if (!is_whole(best) && is_whole(closed))
        wy_set(&best, closed);
    return best;
}

static const char *platform_of(const char *symbol)
{
    return *symbol == '?' ? "windows" : "linux";
}

/* The user's torch, or else another build of its version, or else of its minor version. */
static const WyProfile *nearest_profile(WyProfileSet *profile_set, const WyStack *stack,
                                        const char *platform)
{
    const WyProfile *nearest = wy_profile_set_find(profile_set, stack, platform);
    for (int parts = 3; parts >= 2 && stack->torch; parts--)
        WY_EACH (const WyProfile, profile, wy_atlas_profiles())
            if (!nearest && wy_equal(profile->os, platform) &&
                wy_version_same_prefix(profile->torch, stack->torch, parts))
                nearest = profile;
    return nearest;
}

static int compare_likeness(const void *a, const void *b, void *symbol)
{
    return wy_common_prefix(*(char *const *)b, symbol) -
           wy_common_prefix(*(char *const *)a, symbol);
}

/* The most alike come first. A method may have gained or lost the const before its name. */
static GPtrArray *namesakes(const WyProfile *profile, const char *symbol)
{
    g_autofree char *stem = wy_symbol_stem(symbol);
    if (!stem || !profile)
        return wy_strings_new();
    GPtrArray *found = wy_profile_exports_from(profile, stem);
    if (g_str_has_prefix(stem, "_ZN")) {
        g_autofree char *other = stem[3] == 'K' ? g_strconcat("_ZN", stem + 4, NULL)
                                                : g_strconcat("_ZNK", stem + 3, NULL);
        g_ptr_array_extend_and_steal(found, wy_profile_exports_from(profile, other));
    }
    g_ptr_array_sort_with_data(found, compare_likeness, (void *)symbol);
    return found;
}

static WyHistory *history_of(const char *symbol, const WyProfile *nearest)
{
    WyHistory *history = wy_history_new();
    history->symbol = g_strdup(symbol);
    history->name = wy_symbol_demangle(symbol);
    history->compared_with = nearest ? g_strdup(nearest->name) : NULL;
    WY_EACH (const WyProfile, profile, wy_atlas_profiles())
        if (wy_equal(profile->os, platform_of(symbol)) && wy_profile_exports(profile, symbol, NULL))
            wy_strings_add(history->exported_by, profile->name);

    g_autoptr(GPtrArray) successors = namesakes(nearest, symbol);
    WY_EACH (const char, successor, successors) {
        /* Microsoft's names demangle without their parameters, which is where they differ. */
        g_autofree char *name =
            *symbol == '?' ? g_strdup(successor) : wy_symbol_demangle(successor);
        if (!g_str_equal(successor, symbol))
            wy_strings_add_once(history->became, name);
    }
    return history;
}

static char *without_string_abi(const char *name)
{
    return wy_substitute("__cxx11::|\\[abi:cxx11\\]| ", name, "");
}

/* Whether the nearest profile has the same function, under the other string ABI. */
static bool has_other_string_abi(const WyHistory *history)
{
    g_autofree char *wanted = without_string_abi(history->name);
    WY_EACH (const char, successor, history->became) {
        g_autofree char *name = without_string_abi(successor);
        if (g_str_equal(name, wanted))
            return true;
    }
    return false;
}

static WyStringAbi string_abi_of_torch(const WyStack *stack, const WyProfile *nearest,
                                       WyStringAbi stated)
{
    if (nearest && wy_equal(nearest->key, stack->profile))
        return nearest->string_abi;
    if (stated)
        return stated;
    if (!stack->torch || !wy_stack_is_official(stack))
        return WY_STRING_ABI_NONE;
    if (wy_version_compare(stack->torch, "2.6") < 0)
        return WY_STRING_ABI_OLD;
    /* Only the builds of 2.6 differ among themselves. */
    if (!wy_version_same_prefix(stack->torch, "2.6", 2))
        return WY_STRING_ABI_CXX11;
    return wy_torch_string_abi(stack->torch, stack->cuda, wy_stack_platform(stack));
}

static bool is_in_every_version(const WyHistory *history)
{
    WY_EACH (const WyProfile, profile, wy_atlas_profiles())
        if (wy_equal(profile->os, platform_of(history->symbol)) &&
            !wy_strings_has(history->exported_by, profile->name))
            return false;
    return true;
}

static WyCauses causes_of_torch_symbol(const WyHistory *history, const WyProfile *nearest,
                                       const WyStack *stack, WyStringAbi stated)
{
    const char *symbol = history->symbol;
    WyCauses either = CAUSE(TORCH_VERSION) | CAUSE(STRING_ABI);
    if (stack->cuda && !wy_cuda_is_version(stack->cuda) && wy_matches("4cuda|@cuda@", symbol))
        return wy_equal(stack->cuda, "cpu") ? CAUSE(CPU_TORCH) : CAUSE(ROCM_TORCH);

    bool exported = nearest && wy_profile_exports(nearest, symbol, NULL),
         other_abi = has_other_string_abi(history);
    WyStringAbi needed = wy_symbol_string_abi(symbol),
                provided = string_abi_of_torch(stack, nearest, stated);
    /* A function that only returns an old string does not show that in its symbol. */
    if (!needed && other_abi)
        needed = WY_STRING_ABI_OLD;
    /* What was cut off may have held a string. */
    if (!needed && *symbol == '_' && !is_whole(symbol))
        return either;

    if (needed && needed != provided) {
        if (wy_stack_is_prerelease(stack))
            return either;
        if (nearest)
            return exported || other_abi ? CAUSE(STRING_ABI) : CAUSE(TORCH_VERSION);
        return provided ? CAUSE(STRING_ABI) : either;
    }
    /* If the user's torch has it, then another was loaded, or none. */
    if (stack->torch ? exported && wy_equal(nearest->torch, stack->torch) && !stack->foreign
                     : is_in_every_version(history))
        return CAUSE(TORCH_VERSION) | CAUSE(TORCH_NOT_IMPORTED) | CAUSE(LIBRARY_PATH) |
               (needed ? CAUSE(STRING_ABI) : 0) |
               (wy_symbol_is_cuda(symbol) ? CAUSE(CPU_TORCH) : 0);
    return CAUSE(TORCH_VERSION);
}

/* The version nearest to the stack's that exports the symbol; the newest if that is unknown. */
static const char *nearest_exporter(const WyHistory *history, const WyStack *stack)
{
    const char *nearest = NULL;
    WY_EACH (const WyProfile, profile, wy_atlas_profiles())
        if (wy_strings_has(history->exported_by, profile->name) &&
            (!nearest || !stack->torch || wy_version_compare(nearest, stack->torch) < 0))
            nearest = profile->torch;
    return nearest;
}

void wy_history_infer(WySymptom *symptom, const char *symbol, WyStringAbi stated,
                      const WyStack *stack, WyProfileSet *profile_set)
{
    const WyProfile *nearest = nearest_profile(profile_set, stack, platform_of(symbol));
    symptom->history = history_of(symbol, nearest);
    symptom->causes = causes_of_torch_symbol(symptom->history, nearest, stack, stated);
    const char *exporter = nearest_exporter(symptom->history, stack);
    if (exporter)
        wy_map_set(symptom->facts, "exporting_torch", exporter);
}

/* The versions that export it, with neighbours in the atlas as ranges: "2.1.2 to 2.3.1, 2.6.0". */
static char *describe_exporters(const WyHistory *history)
{
    g_autoptr(GPtrArray) ranges = wy_strings_new();
    const WyProfile *first = NULL;
    WY_EACH (const WyProfile, profile, wy_atlas_profiles()) {
        if (!wy_strings_has(history->exported_by, profile->name)) {
            first = NULL;
        } else if (first) {
            wy_setf((char **)&ranges->pdata[ranges->len - 1], "%s to %s", first->torch,
                    profile->torch);
        } else {
            first = profile;
            wy_strings_add(ranges, profile->torch);
        }
    }
    return wy_strings_join(ranges, ", ");
}

char *wy_history_describe(const WyHistory *history)
{
    GString *text = g_string_new("no build of torch in the atlas exports it");
    g_autofree char *exporters = describe_exporters(history);
    if (*exporters)
        g_string_printf(text, "in the atlas, torch %s exports it", exporters);

    const char *nearest = history->compared_with;
    if (!nearest || wy_strings_has(history->exported_by, nearest))
        return g_string_free(text, false);
    const char *successor = wy_list_at(history->became, 0);
    g_string_append_printf(text, "; %s has %s", nearest,
                           successor ? successor : "nothing of that name");
    if (history->became->len > 1)
        g_string_append_printf(text, ", and %u more of that name", history->became->len - 1);
    return g_string_free(text, false);
}
