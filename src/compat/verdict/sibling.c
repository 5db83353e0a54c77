#include "sibling.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

/* Those that every CUDA build loads, and whose version is the toolkit's rather than torch's. */
#define TOOLKIT_LIBRARY "^(lib(?:cudart|cublas|cublasLt|cufft|curand|cusparse|nvrtc)\\.so)\\."
#define CPU_SPECIFIC "DispatchStub|3vec|(?i:avx|_sve|mkl)|\\ditt_"
#define CUDA_KERNEL "^_Z\\w{0,5}N[KRO]*2at(6native|4cuda(3cub|6philox|6detail3cub))"

/* Choosing them. */

static bool is_candidate(const WySiblings *siblings, const WyProfile *profile)
{
    return profile->official &&
           wy_equal(profile->os, "windows") == wy_equal(siblings->platform, "windows");
}

/* Having CUDA's libraries counts for more than the kind of CPU, which changes few names. */
static int likeness(const WySiblings *siblings, const WyProfile *profile)
{
    const char *cuda = siblings->stack->cuda;
    return 4 * (wy_cuda_is_version(profile->cuda) >= wy_cuda_is_version(cuda)) +
           2 * wy_equal(profile->os, siblings->platform) +
           (wy_equal(profile->cuda, cuda) || wy_version_same_prefix(profile->cuda, cuda, 1));
}

/* The tables give the string ABI only for x86_64. Once no build there has the old one, none has. */
static bool has_same_strings(const WySiblings *siblings, const WyProfile *profile)
{
    const WyStack *stack = siblings->stack;
    if (!wy_equal(siblings->platform, "linux-aarch64"))
        return profile->string_abi ==
               wy_torch_string_abi(stack->torch, stack->cuda, siblings->platform);
    return wy_torch_string_abi(stack->torch, "cpu", "linux") == WY_STRING_ABI_CXX11;
}

static bool was_ever_built(const WySiblings *siblings)
{
    const WyStack *stack = siblings->stack;
    const WyBuildConfig config = {.torch = stack->torch,
                                  .cuda = stack->cuda,
                                  .python = (char *)wy_torch_usual_python(stack->torch),
                                  .os = (char *)siblings->platform};
    return stack->cuda && wy_torch_was_shipped(&config, NULL) != WY_NEVER_SHIPPED;
}

static const WyProfile *of_same_release(const WySiblings *siblings, const GPtrArray *profiles)
{
    const WyProfile *best = NULL;
    WY_EACH (const WyProfile, profile, profiles)
        if (is_candidate(siblings, profile) && wy_equal(profile->torch, siblings->stack->torch) &&
            has_same_strings(siblings, profile) &&
            (!best || likeness(siblings, profile) > likeness(siblings, best)))
            best = profile;
    return best;
}

/* `side` is -1 for the last release up to the stack's, and 1 for the first after it. */
static const WyProfile *of_neighbour(const WySiblings *siblings, const GPtrArray *profiles,
                                     int side)
{
    const WyProfile *best = NULL;
    WY_EACH (const WyProfile, profile, profiles) {
        bool is_later = wy_version_compare(profile->torch, siblings->stack->torch) > 0;
        if (!is_candidate(siblings, profile) || is_later != (side > 0))
            continue;
        int closer = best ? side * wy_version_compare(best->torch, profile->torch) : 1;
        if (closer > 0 || (closer == 0 && likeness(siblings, profile) > likeness(siblings, best)))
            best = profile;
    }
    return best;
}

static bool find_neighbours(WySiblings *siblings, const GPtrArray *profiles)
{
    if (!(siblings->nearest = of_neighbour(siblings, profiles, -1)))
        return false;
    if (wy_version_same_prefix(siblings->nearest->torch, siblings->stack->torch, 2))
        return true;
    siblings->later = of_neighbour(siblings, profiles, 1);
    return siblings->later != NULL;
}

static const WyProfile *of_toolkit(const WySiblings *siblings, const GPtrArray *profiles)
{
    const char *cuda = siblings->stack->cuda;
    const WyProfile *best = NULL;
    WY_EACH (const WyProfile, profile, profiles)
        if (is_candidate(siblings, profile) && wy_cuda_is_version(profile->cuda) &&
            wy_version_same_prefix(profile->cuda, cuda, 1) &&
            wy_version_compare(profile->cuda, cuda) <= 0 &&
            (!best || wy_version_compare(profile->cuda, best->cuda) > 0))
            best = profile;
    return best;
}

bool wy_siblings_find(WySiblings *siblings, WyProfileSet *profile_set, const WyStack *stack,
                      const char *platform, bool stable_abi)
{
    *siblings = (WySiblings){stack, platform};
    if (!stack->torch || stack->foreign || wy_equal(platform, "macos"))
        return false;
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    siblings->toolkit = of_toolkit(siblings, profiles);
    siblings->nearest = of_same_release(siblings, profiles);
    /* A CUDA build that PyTorch never made is somebody's own. */
    if (siblings->nearest)
        return !wy_cuda_is_version(stack->cuda) || was_ever_built(siblings);
    return stable_abi && find_neighbours(siblings, profiles);
}

/* What they show. */

bool wy_siblings_share(const WySiblings *siblings, const WyLibrary *library)
{
    switch (wy_library_kind(library->name)) {
    case WY_LIBRARY_TORCH:
        return true;
    case WY_LIBRARY_TORCH_CUDA:
        return wy_cuda_is_version(siblings->stack->cuda) && !strstr(library->name, "nvshmem");
    default:
        /* OpenMP's and the like, but none of NVIDIA's. */
        return library->path && g_str_has_prefix(library->path, "torch") &&
               !wy_cuda_library(library->name) &&
               wy_equal(siblings->nearest->os, siblings->platform);
    }
}

static bool loads(const WyProfile *profile, const char *prefix)
{
    WY_EACH (const WyLibrary, library, profile->libraries)
        if (library->loaded && g_str_has_prefix(library->name, prefix))
            return true;
    return false;
}

/* The release says which of them torch loads, and the toolkit says what they are called. */
bool wy_siblings_load_toolkit(const WySiblings *siblings, const char *library)
{
    g_autofree char *unnumbered = wy_capture(TOOLKIT_LIBRARY, library);
    return unnumbered && siblings->toolkit && loads(siblings->nearest, unnumbered) &&
           wy_profile_library(siblings->toolkit, library, NULL);
}

bool wy_siblings_toolkit_exports(const WySiblings *siblings, const char *symbol)
{
    return wy_profile_exports(siblings->toolkit, symbol, NULL);
}

/* The libraries whose names for torch's own code are the same in every build. */
static bool is_in_core(const WyProfile *profile, const char *symbol, const bool *among)
{
    g_autofree bool *core = g_new0(bool, profile->libraries->len);
    WY_EACH (const WyLibrary, library, profile->libraries)
        core[library_index] =
            among[library_index] && wy_matches("^(lib)?(c10|c10_cuda|torch_cpu)\\.", library->name);
    return wy_profile_exports(profile, symbol, core);
}

static bool surely_shares(const WySiblings *siblings, const char *symbol, const bool *among)
{
    const WyProfile *nearest = siblings->nearest;
    bool loses_cuda =
        wy_cuda_is_version(nearest->cuda) && !wy_cuda_is_version(siblings->stack->cuda);
    if (!wy_symbol_is_torch(symbol))
        return !loses_cuda && wy_equal(nearest->os, siblings->platform) &&
               is_in_core(nearest, symbol, among);
    if (is_in_core(nearest, symbol, among))
        return true;
    return loses_cuda ? !wy_symbol_is_cuda(symbol) : !wy_matches(CUDA_KERNEL, symbol);
}

static bool surely_lacks(const WySiblings *siblings, const char *symbol)
{
    const char *cuda = siblings->stack->cuda;
    if (!wy_symbol_is_torch(symbol))
        return false;
    if (wy_equal(cuda, "cpu"))
        return true;
    /* A PE import names its DLL, so it is never sought in one that the sibling lacks. */
    if (wy_equal(siblings->platform, "windows"))
        return !wy_symbol_is_cuda(symbol);
    if (wy_cuda_is_version(cuda) && wy_cuda_is_version(siblings->nearest->cuda))
        return wy_symbol_is_shim(symbol) || wy_matches("^_ZNK?3c104cuda", symbol) ||
               (!wy_symbol_is_cuda(symbol) && !wy_matches(CUDA_KERNEL, symbol));
    return !wy_symbol_is_cuda(symbol) && !wy_matches(CUDA_KERNEL "|3hip|3xpu", symbol);
}

WyTruth wy_siblings_export(const WySiblings *siblings, const char *symbol, const bool *among)
{
    bool found = wy_profile_exports(siblings->nearest, symbol, among);
    if (siblings->later && found != wy_profile_exports(siblings->later, symbol, NULL))
        return WY_MAYBE;
    if (!wy_equal(siblings->nearest->os, siblings->platform) && wy_matches(CPU_SPECIFIC, symbol))
        return WY_MAYBE;
    if (found)
        return surely_shares(siblings, symbol, among) ? WY_YES : WY_MAYBE;
    return surely_lacks(siblings, symbol) ? WY_NO : WY_MAYBE;
}

char *wy_siblings_describe(const WySiblings *siblings)
{
    return siblings->later ? g_strdup_printf("the profiles of %s and %s", siblings->nearest->name,
                                             siblings->later->name)
                           : g_strdup_printf("the profile of %s", siblings->nearest->name);
}
