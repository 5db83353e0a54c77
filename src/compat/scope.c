#include "scope.h"

#include "wheelyard/base/version.h"
#include "wheelyard/stack/cuda.h"
#include "wheelyard/stack/libraries.h"

#include <string.h>

bool wy_scope_lacks(const WyScope *scope, const char *name)
{
    WY_EACH (const WyAbsence, absence, scope->absent)
        if (g_ascii_strcasecmp(absence->name, name) == 0)
            return true;
    return false;
}

static void reach(WyScope *scope, const WyProfile *profile, const char *name)
{
    guint index;
    const WyLibrary *library = wy_profile_library(profile, name, &index);
    if (!library || scope->torch[index])
        return;
    scope->torch[index] = true;
    if (!library->path)
        wy_strings_add_once(scope->trusted, name);
    WY_EACH (const char, needed, library->needed)
        reach(scope, profile, needed);
}

/* The one spelling of a path under site-packages, as "/a/b" on any system. */
static char *rooted(const char *relative)
{
    g_autofree char *path = g_strconcat("/", relative, NULL);
    return g_strdelimit(g_canonicalize_filename(path, "/"), G_DIR_SEPARATOR_S, '/');
}

/* The folders that $ORIGIN paths lead to, each rooted. */
static GPtrArray *origin_folders(const GPtrArray *binaries)
{
    GPtrArray *folders = wy_strings_new();
    WY_EACH (const WyBinary, member, binaries)
        WY_EACH (const char, rpath, member->rpath) {
            g_autofree char *folder = wy_binary_origin_folder(member, rpath);
            if (folder)
                g_ptr_array_add(folders, rooted(folder));
        }
    return folders;
}

bool wy_origin_leads_to(const GPtrArray *binaries, const char *file)
{
    g_autoptr(GPtrArray) folders = origin_folders(binaries);
    g_autofree char *relative = g_path_get_dirname(file);
    g_autofree char *folder = rooted(relative);
    return wy_strings_has(folders, folder);
}

/* "libtvm_ffi.so.1" and "apache-tvm-ffi" both hold "tvmffi". */
static char *letters_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return wy_substitute("^lib|\\.(so|dll).*|[^a-z]", lower, "");
}

static bool may_provide(const WyRequirement *dependency, const char *library,
                        const GPtrArray *folders)
{
    const WyCudaLibrary *nvidia = wy_cuda_library(library);
    if (nvidia) {
        g_autofree char *needed = wy_cuda_library_major(library);
        g_autofree char *offered = wy_capture("-cu(\\d+)$", dependency->name);
        return g_str_equal(dependency->name, "cuda-toolkit") ||
               (g_str_has_prefix(dependency->name, nvidia->package) &&
                (!needed || !offered || g_str_equal(needed, offered)));
    }
    if (g_str_equal(dependency->name, "torch") || wy_library_kind(library) != WY_LIBRARY_OTHER)
        return false;

    g_autofree char *package = letters_of(dependency->name);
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

/* Markers are not evaluated. A dependency is ruled out only by an extra or by the other OS. */
static bool may_apply(const WyRequirement *dependency, bool windows)
{
    const char *marker = dependency->marker;
    if (!marker)
        return true;
    const char *other_os =
        windows ? "(?i)==\\s*.(linux|posix)" : "(?i)==\\s*.(win32|windows|nt\\b)";
    return !strstr(marker, "extra") && (strstr(marker, " or ") || !wy_matches(other_os, marker));
}

static bool is_declared(const WyJudge *judge, const WyScope *scope, const char *library)
{
    g_autoptr(GPtrArray) folders = origin_folders(scope->members);
    WY_EACH (const char, text, judge->manifest->requires) {
        g_autoptr(WyRequirement) dependency = wy_requirement_parse(text);
        if (dependency && may_apply(dependency, judge->windows) &&
            may_provide(dependency, library, folders))
            return true;
    }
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

/* As libcudart.faf08d9a.so.13: a repair tool brought it for the binaries that use its new name. */
static bool was_renamed(const WyBinary *binary, const char *name)
{
    return !g_str_has_suffix(binary->path, name) &&
           wy_matches("[.-][0-9a-f]{8}\\.so[.\\d]*$", binary->path);
}

static bool is_native(const WyJudge *judge, const WyBinary *binary)
{
    return (binary->format == WY_BINARY_PE) == judge->windows;
}

/*
 * One that is off every search path counts too, because the package may load it first. On Linux
 * that works only through its soname.
 */
static const WyBinary *find_bundled(const WyJudge *judge, const char *name)
{
    const GPtrArray *binaries = judge->manifest->binaries;
    WY_EACH (const WyBinary, binary, binaries)
        if (is_native(judge, binary) && wy_binary_goes_by(binary, name) &&
            !was_renamed(binary, name) &&
            (judge->windows || wy_equal(binary->soname, name) ||
             wy_origin_leads_to(binaries, binary->path)))
            return binary;
    return NULL;
}

static void resolve(const WyJudge *judge, WyScope *scope, const WyBinary *binary,
                    const char *needed)
{
    g_autofree char *name = judge->windows ? g_ascii_strdown(needed, -1) : g_strdup(needed);
    const WyProfile *profile = judge->profile;
    const WyLibrary *library = profile ? wy_profile_library(profile, name, NULL) : NULL;
    const WyBinary *bundled = wy_binaries_find(scope->members, name);
    bundled = bundled ? bundled : find_bundled(judge, name);

    if (library && (library->loaded || (!bundled && library->path &&
                                        wy_origin_leads_to(scope->members, library->path)))) {
        reach(scope, profile, name);
    } else if (bundled) {
        if (!g_ptr_array_find(scope->members, bundled, NULL))
            g_ptr_array_add(scope->members, (void *)bundled);
    } else if (wy_library_is_system(name) || wy_strings_has(judge->stack->libraries, name) ||
               (!profile && unprofiled_torch_may_bring(judge->stack->cuda, name)) ||
               is_declared(judge, scope, name)) {
        wy_strings_add_once(scope->trusted, name);
    } else if (!wy_scope_lacks(scope, name)) {
        WyAbsence absence = {needed, binary};
        g_ptr_array_add(scope->absent, g_memdup2(&absence, sizeof absence));
    }
}

static void scope_free(void *pointer)
{
    WyScope *scope = pointer;
    g_ptr_array_unref(scope->members);
    g_ptr_array_unref(scope->trusted);
    g_ptr_array_unref(scope->absent);
    g_free(scope->torch);
    g_free(scope);
}

static WyScope *scope_new(const WyJudge *judge, const WyBinary *root)
{
    const WyProfile *profile = judge->profile;
    WyScope *scope = g_new(WyScope, 1);
    *scope = (WyScope){root, g_ptr_array_new(), g_new0(bool, profile ? profile->libraries->len : 0),
                       wy_strings_new(), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(scope->members, (void *)root);
    if (profile)
        WY_EACH (const WyLibrary, library, profile->libraries)
            if (library->global)
                reach(scope, profile, library->name);

    WY_EACH (const WyBinary, member, scope->members)
        WY_EACH (const char, needed, member->needed)
            resolve(judge, scope, member, needed);
    return scope;
}

bool wy_is_needed(const WyManifest *manifest, const WyBinary *binary)
{
    WY_EACH (const WyBinary, other, manifest->binaries)
        WY_EACH (const char, needed, other->needed)
            if (other != binary && !other->program && wy_binary_goes_by(binary, needed))
                return true;
    return false;
}

static bool is_covered(const GPtrArray *scopes, const WyBinary *binary)
{
    WY_EACH (const WyScope, scope, scopes)
        if (g_ptr_array_find(scope->members, binary, NULL))
            return true;
    return false;
}

GPtrArray *wy_scopes_gather(const WyJudge *judge)
{
    const WyManifest *manifest = judge->manifest;
    GPtrArray *scopes = g_ptr_array_new_with_free_func(scope_free);
    /* The second pass is for libraries that need each other in a ring. */
    for (int pass = 0; pass < 2; pass++)
        WY_EACH (const WyBinary, binary, manifest->binaries) {
            bool loadable = !binary->program && is_native(judge, binary);
            if (loadable && (pass ? !is_covered(scopes, binary) : !wy_is_needed(manifest, binary)))
                g_ptr_array_add(scopes, scope_new(judge, binary));
        }
    return scopes;
}
