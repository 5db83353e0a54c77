/* Where a library would come from that is neither in the wheel nor loaded by torch. */
#include "judge.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define MAX_REQUIREMENTS 20000
#define CANDIDATES_SHOWN 3

/* Dependencies. */

struct WyProviders {
    GPtrArray *installed; /* WyPackage: those that the wheel leads to, other than through torch */
    GPtrArray *pending;   /* names of those that an installer would still have to fetch */
    GPtrArray *extras;    /* the same, for those that only an extra of the wheel asks for */
};

void wy_providers_free(WyProviders *providers)
{
    g_ptr_array_unref(providers->installed);
    g_ptr_array_unref(providers->pending);
    g_ptr_array_unref(providers->extras);
    g_free(providers);
}

static WyPackage *find_installed(const WyStack *stack, const WyRequirement *requirement)
{
    WY_EACH (WyPackage, package, stack->packages)
        if (wy_equal(package->name, requirement->name))
            return package;
    return NULL;
}

/* `budget` is how many more requirements may be followed. */
static void follow(WyProviders *found, const WyJudge *judge, const GPtrArray *requires, int *budget)
{
    WY_EACH (const char, text, requires) {
        if ((*budget)-- <= 0)
            return;
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (!requirement || g_str_equal(requirement->name, "torch") ||
            wy_equal(requirement->name, judge->manifest->project) ||
            wy_judge_applies(judge, requirement->marker, WY_MAYBE) == WY_NO)
            continue;

        WyPackage *package = find_installed(judge->stack, requirement);
        if (package && !g_ptr_array_find(found->installed, package, NULL))
            g_ptr_array_add(found->installed, package);
        if (package && wy_specifier_admits(requirement->specifier, package->version))
            continue;
        if (wy_judge_applies(judge, requirement->marker, WY_NO) != WY_NO)
            wy_strings_add_once(found->pending, requirement->name);
        else if (requires == judge->manifest->requires)
            wy_strings_add_once(found->extras, requirement->name);
    }
}

WyProviders *wy_providers_gather(const WyJudge *judge)
{
    WyProviders *found = g_new(WyProviders, 1);
    *found = (WyProviders){
        .installed = g_ptr_array_new(), .pending = wy_strings_new(), .extras = wy_strings_new()};
    int budget = judge->manifest->binaries->len ? MAX_REQUIREMENTS : 0;
    follow(found, judge, judge->manifest->requires, &budget);
    WY_EACH (const WyPackage, package, found->installed)
        follow(found, judge, package->requires, &budget);
    return found;
}

/*
 * A dependency loads its own library first, and an $ORIGIN path may lead to any package's. Whether
 * the wheel knows of another package that holds it, which `owner` then names, cannot be told.
 */
static bool is_installed(const WyJudge *judge, const char *library, const GPtrArray *folders,
                         const char **owner)
{
    g_autofree char *ending = g_strconcat("/", library, NULL);
    WY_EACH (WyPackage, package, judge->stack->packages)
        WY_EACH (const char, path, package->libraries) {
            if (!g_str_has_suffix(path, ending))
                continue;
            g_autofree char *folder = g_strndup(path, strlen(path) - strlen(ending));
            if (wy_strings_has(folders, folder) ||
                g_ptr_array_find(judge->providers->installed, package, NULL))
                return true;
            *owner = package->name;
        }
    return false;
}

/* What a dependency's name says. */

/* "libtvm_ffi.so.1" and "apache-tvm-ffi" both hold "tvmffi". */
static char *letters_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return wy_substitute("^lib|\\.(so|dll).*|[^a-z]", lower, "");
}

static bool is_named_for(const char *dependency, const char *library, const GPtrArray *folders)
{
    const WyCudaLibrary *nvidia = wy_cuda_library(library);
    if (nvidia) {
        g_autofree char *needed = wy_cuda_library_major(library);
        g_autofree char *provided = wy_capture("-cu(\\d+)$", dependency);
        return g_str_equal(dependency, "cuda-toolkit") ||
               (g_str_has_prefix(dependency, nvidia->package) &&
                (!needed || !provided || g_str_equal(needed, provided)));
    }

    g_autofree char *package = letters_of(dependency);
    g_autofree char *stem = letters_of(library);
    bool related =
        MIN(strlen(stem), strlen(package)) >= 3 && (strstr(package, stem) || strstr(stem, package));
    WY_EACH (const char, folder, folders) {
        g_autofree char *top = wy_capture("^/([^/.]+)", folder);
        g_autofree char *top_letters = letters_of(top ? top : "");
        related |= g_str_equal(top_letters, package);
    }
    return related;
}

static const char *find_named_for(const GPtrArray *dependencies, const char *library,
                                  const GPtrArray *folders)
{
    WY_EACH (const char, dependency, dependencies)
        if (is_named_for(dependency, library, folders))
            return dependency;
    return NULL;
}

/* Itself or through its own dependencies, which are not at hand. */
static bool might_bring(const char *dependency, const char *library)
{
    if (!wy_cuda_library(library))
        return !wy_library_package_is_plain(dependency);
    g_autofree char *needed = wy_cuda_library_major(library);
    g_autofree char *provided = wy_capture("cu(?:da)?-?(1\\d)", dependency);
    return provided ? !needed || g_str_equal(needed, provided)
                    : wy_matches("nvidia|cuda|tensorrt", dependency);
}

/* The pending dependencies that might bring it, the likeliest first; NULL if there is none. */
static char *list_candidates(const WyJudge *judge, const char *library)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const char, dependency, judge->providers->pending)
        if (might_bring(dependency, library))
            g_ptr_array_insert(names, strstr(dependency, "lib") ? 0 : -1, g_strdup(dependency));
    if (names->len == 0)
        return NULL;
    bool more = names->len > CANDIDATES_SHOWN;
    g_ptr_array_set_size(names, (int)MIN(names->len, CANDIDATES_SHOWN));
    g_autofree char *list = wy_strings_join(names, ", ");
    return g_strdup_printf("a dependency (%s%s)", list, more ? " or another" : "");
}

/* The system. */

/* A second CUDA beside torch's own is not what a user is expected to install. */
static bool is_of_another_cuda(const WyJudge *judge, const char *library)
{
    const WyCudaLibrary *nvidia = wy_cuda_library(library);
    const char *cuda = judge->stack->cuda;
    g_autofree char *major = wy_cuda_library_major(library);
    if (!nvidia || !cuda)
        return false;
    if (!wy_cuda_is_version(cuda) || major)
        return !wy_cuda_is_version(cuda) || !wy_version_same_prefix(major, cuda, 1);
    if (!judge->profile || wy_profile_library(judge->profile, library, NULL))
        return false;
    WY_EACH (const WyLibrary, own, judge->profile->libraries)
        if (wy_cuda_library(own->name) == nvidia)
            return true;
    return false;
}

/* With no profile, only the kind of build can rule a library out. */
static bool unprofiled_torch_may_bring(const char *cuda, const char *library)
{
    g_autofree char *major = wy_cuda_library_major(library);
    switch (wy_library_kind(library)) {
    case WY_LIBRARY_TORCH:
        return true;
    case WY_LIBRARY_TORCH_CUDA:
        return !cuda || wy_cuda_is_version(cuda);
    case WY_LIBRARY_NVIDIA:
        return !cuda ||
               (wy_cuda_is_version(cuda) && (!major || wy_version_same_prefix(major, cuda, 1)));
    case WY_LIBRARY_TORCH_ROCM:
        return !cuda || wy_cuda_is_rocm(cuda);
    default:
        return wy_matches("^(lib)?([gi]omp|mkl_|amdhip|hip|roc|MIOpen|uv\\.|zlibwapi)", library);
    }
}

static char *describe_unprofiled(const WyJudge *judge)
{
    return g_strdup_printf("%s (`wheelyard torch add` profiles it)", judge->torch);
}

WyTruth wy_provider_find(const WyJudge *judge, const char *library, const GPtrArray *folders,
                         char **condition)
{
    const WyStack *stack = judge->stack;
    WyLibraryKind kind = wy_library_kind(library);
    if (wy_strings_has(stack->libraries, library))
        return WY_YES;
    /* An environment is often made where there is no GPU, to be used where there is one. */
    if (kind == WY_LIBRARY_DRIVER && stack->probed && !stack->driver) {
        *condition = g_strdup("a GPU's driver (this machine has none; --driver names one)");
        return WY_MAYBE;
    }
    bool torch_may = !judge->profile && unprofiled_torch_may_bring(stack->cuda, library);
    /* With nothing to infer from, the lack of a profile is one doubt that covers them all. */
    if (wy_library_is_system(library) || (torch_may && !judge->siblings))
        return WY_YES;
    if (kind != WY_LIBRARY_OTHER && kind != WY_LIBRARY_NVIDIA) {
        *condition = torch_may ? describe_unprofiled(judge) : NULL;
        return torch_may ? WY_MAYBE : WY_NO;
    }
    const char *owner = NULL;
    if (is_installed(judge, library, folders, &owner) ||
        find_named_for(judge->providers->pending, library, folders))
        return WY_YES;

    g_autoptr(GPtrArray) providers = wy_strings_new();
    g_autofree char *candidates = list_candidates(judge, library);
    const char *extra = find_named_for(judge->providers->extras, library, folders);
    if (torch_may)
        g_ptr_array_add(providers, describe_unprofiled(judge));
    if (!stack->probed && !is_of_another_cuda(judge, library))
        wy_strings_add(providers, "the system");
    if (candidates)
        wy_strings_add(providers, candidates);
    if (owner && kind == WY_LIBRARY_OTHER)
        wy_strings_addf(providers, "the installed %s, which it does not declare,", owner);
    if (extra && !stack->probed)
        wy_strings_addf(providers, "the optional dependency %s", extra);
    if (providers->len == 0)
        return WY_NO;
    *condition = wy_strings_join(providers, " or ");
    return WY_MAYBE;
}
