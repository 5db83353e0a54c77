/* An undefined symbol: whose it is, which builds of torch export it, and what it became. */
#include "infer.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

static bool is_whole(const char *symbol)
{
    g_autofree char *name = wy_symbol_demangle(symbol);
    return !g_str_equal(name, symbol);
}

/*
 * The pieces are the symbol and the first words of the lines after it, which may be the rest of it.
 * The longest run that the atlas knows is right; failing that, the longest that demangles.
 */
static char *join_pieces(const char *lines)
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

/* Symbols that are not torch's. */

static void infer_from_driver_call(WySymptom *symptom, const char *symbol, const WyStack *stack)
{
    const char *since = wy_cuda_call_since(symbol);
    const char *minimum =
        since ? wy_cuda_driver_for_toolkit(since, wy_equal(stack->os, "windows")) : NULL;
    if (minimum)
        wy_setf(&symptom->meaning, "%s came with CUDA %s, and needs driver %s or newer", symbol,
                since, minimum);
    /* With a driver that has the call, the binary did not link it, or found a stub. */
    symptom->causes = CAUSE(DRIVER);
    if (!minimum || wy_version_compare(stack->driver, minimum) >= 0)
        symptom->causes |= CAUSE(LIBRARY_PATH) | CAUSE(NOT_THE_WHEEL);
}

static const struct {
    const char *binary, *symbol; /* patterns */
    WyCauses causes;
    const char *meaning;
} owners[] = {
    {"", "^_+nvJitLink", CAUSE(NVIDIA_LIBRARIES),
     "the libnvJitLink that was loaded is older than the library that calls it"},
    {"(^|/)lib(cu(blas|dnn|fft|solver|sparse)|nccl)[^/]*$", "", CAUSE(NVIDIA_LIBRARIES),
     "one of NVIDIA's libraries lacks a symbol that another needs"},
    {"(^|/)lib(torch|c10)(_cpu|_cuda\\w*)?\\.so", "^(nccl|cu(da|blas|dnn|pti|sparse)|nvshmem)",
     CAUSE(NVIDIA_LIBRARIES), "torch found an older copy of one of NVIDIA's libraries"},
    {"(^|/)torch/(lib/|_C\\.)|(^|/)libtorch_(cpu|python)\\.so", "", CAUSE(NOT_THE_WHEEL),
     "torch itself cannot load: a library of its own, or one that it needs, is of another release"},
    {"", "^(_*cuda[A-Z]|cu(blas|dnn|sparse|solver|fft|rand)|nvrtc)", CAUSE(CUDA_VERSION),
     "the binary calls a function that the loaded CUDA libraries lack"},
    {"", "^nccl", CAUSE(NVIDIA_LIBRARIES) | CAUSE(CUDA_VERSION),
     "the binary calls a function that the loaded NCCL lacks"},
    {"", "^_?Py[A-Z_]", CAUSE(WHEEL_TAG), "the binary was built for another Python"},
    {"", "^(_Z(T[VTIS])?N?K?St|__cxa_)", CAUSE(LIBSTDCXX),
     "the binary was built with a newer GCC than the loaded libstdc++ comes from"},
    {"", "^__(libc_|isoc2)", CAUSE(GLIBC), "the binary was built on a newer glibc"},
};

static bool infer_from_owner(WySymptom *symptom, const char *binary, const char *symbol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        if (wy_matches(owners[i].binary, binary) && wy_matches(owners[i].symbol, symbol)) {
            symptom->causes = owners[i].causes;
            wy_set(&symptom->meaning, owners[i].meaning);
            return true;
        }
    return false;
}

/* torch's symbols. */

static const char *platform_of(const char *symbol)
{
    return *symbol == '?' ? "windows" : "linux";
}

/* The user's torch, or else another build of its version, or else of its minor version. */
static const WyProfile *nearest_profile(const WyErrorMatch *match, const char *platform)
{
    const WyProfile *nearest = wy_profile_set_find(match->profile_set, match->stack, platform);
    for (int parts = 3; parts >= 2 && match->stack->torch; parts--)
        WY_EACH (const WyProfile, profile, wy_atlas_profiles())
            if (!nearest && wy_equal(profile->os, platform) &&
                wy_version_same_prefix(profile->torch, match->stack->torch, parts))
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

static WyStringAbi string_abi_of_torch(const WyErrorMatch *match, const WyProfile *nearest)
{
    const WyStack *stack = match->stack;
    if (nearest && wy_equal(nearest->key, stack->profile))
        return nearest->string_abi;
    g_autofree char *stated = wy_paste_first(
        match->text, "(?:_C\\._GLIBCXX_USE_CXX11_ABI|compiled_with_cxx11_abi\\(\\))[\\s:=)]{1,40}"
                     "(True|False)");
    if (stated)
        return wy_equal(stated, "True") ? WY_STRING_ABI_CXX11 : WY_STRING_ABI_OLD;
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
                                       const WyErrorMatch *match)
{
    const WyStack *stack = match->stack;
    const char *symbol = history->symbol;
    WyCauses either = CAUSE(TORCH_VERSION) | CAUSE(STRING_ABI);
    if (stack->cuda && !wy_cuda_is_version(stack->cuda) && wy_matches("4cuda|@cuda@", symbol))
        return wy_equal(stack->cuda, "cpu") ? CAUSE(CPU_TORCH) : CAUSE(ROCM_TORCH);

    bool exported = nearest && wy_profile_exports(nearest, symbol, NULL),
         other_abi = has_other_string_abi(history);
    WyStringAbi needed = wy_symbol_string_abi(symbol),
                provided = string_abi_of_torch(match, nearest);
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

void wy_infer_from_symbol(WySymptom *symptom, const WyErrorMatch *match)
{
    g_autofree char *symbol = join_pieces(wy_hit_group(match->hit, 1));
    g_autofree char *binary = wy_error_match_binary(match);
    g_autofree char *name = wy_symbol_demangle(symbol);
    if (wy_symbol_is_driver(symbol)) {
        infer_from_driver_call(symptom, symbol, match->stack);
        return;
    }
    if (infer_from_owner(symptom, binary ? binary : "", symbol))
        return;
    if (!wy_symbol_is_torch(symbol) && !wy_atlas_exports(symbol, NULL)) {
        wy_setf(&symptom->meaning, "nothing defines %s, which is not torch's", name);
        symptom->causes = CAUSE(NOT_THE_WHEEL) | CAUSE(LIBRARY_PATH) |
                          (wy_symbol_is_unstable(symbol) ? CAUSE(TORCH_VERSION) : 0) |
                          (wy_symbol_string_abi(symbol) ? CAUSE(STRING_ABI) : 0);
        return;
    }

    const WyProfile *nearest = nearest_profile(match, platform_of(symbol));
    symptom->history = history_of(symbol, nearest);
    symptom->causes = causes_of_torch_symbol(symptom->history, nearest, match);
    wy_setf(&symptom->meaning, "the binary needs %s from torch", name);
}
