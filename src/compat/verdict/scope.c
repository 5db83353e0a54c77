#include "scope.h"

#include "wheelyard/compat/stack/libraries.h"

#include <string.h>

bool wy_scope_lacks(const WyScope *scope, const char *name)
{
    WY_EACH (const WyAbsence, absence, scope->absent)
        if (g_ascii_strcasecmp(absence->name, name) == 0)
            return true;
    return false;
}

bool wy_scope_lacks_third_party(const WyScope *scope)
{
    WY_EACH (const WyAbsence, absence, scope->absent)
        if (wy_library_kind(absence->name) == WY_LIBRARY_OTHER)
            return true;
    return false;
}

/* NULL unless the stack's torch has it. Sets `index` as wy_profile_library() does. */
static const WyLibrary *torch_library(const WyJudge *judge, const char *name, guint *index)
{
    const WyProfile *profile = wy_judge_exporter(judge);
    const WyLibrary *library = profile ? wy_profile_library(profile, name, index) : NULL;
    return library && (!judge->siblings || wy_siblings_share(judge->siblings, library)) ? library
                                                                                        : NULL;
}

static void add_torch_library(const WyJudge *judge, WyScope *scope, const char *name)
{
    guint index = 0;
    const WyLibrary *library = torch_library(judge, name, &index);
    if (!library || scope->torch[index])
        return;
    scope->torch[index] = true;
    if (!library->path)
        wy_strings_add_once(scope->trusted, name);
    WY_EACH (const char, needed, library->needed)
        add_torch_library(judge, scope, needed);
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
 * that works only through its soname. Of copies in several folders, its user gets the nearest.
 */
static const WyBinary *find_bundled(const WyJudge *judge, const WyBinary *user, const char *name)
{
    const GPtrArray *binaries = judge->manifest->binaries;
    const WyBinary *nearest = NULL;
    WY_EACH (const WyBinary, binary, binaries)
        if (is_native(judge, binary) && wy_binary_goes_by(binary, name) &&
            !was_renamed(binary, name) &&
            (judge->windows || wy_equal(binary->soname, name) ||
             wy_origin_leads_to(binaries, binary->path)) &&
            (!nearest || wy_common_prefix(binary->path, user->path) >
                             wy_common_prefix(nearest->path, user->path)))
            nearest = binary;
    return nearest;
}

static void seek_outside(const WyJudge *judge, WyScope *scope, WyAbsence absence, const char *name)
{
    g_autoptr(GPtrArray) folders = origin_folders(scope->members);
    g_autofree char *condition = NULL;
    if (wy_provider_find(judge, name, folders, &condition) == WY_YES) {
        wy_strings_add_once(scope->trusted, name);
        return;
    }
    /* Nobody else is going to provide what the wheel holds, where the loader cannot find it. */
    if (!judge->strict && !wy_binaries_find(judge->manifest->binaries, name))
        absence.condition = g_steal_pointer(&condition);
    g_ptr_array_add(scope->absent, g_memdup2(&absence, sizeof absence));
}

static void resolve(const WyJudge *judge, WyScope *scope, const WyBinary *binary,
                    const char *needed)
{
    g_autofree char *name = judge->windows ? g_ascii_strdown(needed, -1) : g_strdup(needed);
    if (judge->siblings && wy_siblings_load_toolkit(judge->siblings, name))
        return;
    const WyLibrary *library = torch_library(judge, name, NULL);
    const WyBinary *bundled = wy_binaries_find(scope->members, name);
    bundled = bundled ? bundled : find_bundled(judge, binary, name);

    if (library && (library->loaded || (!bundled && library->path &&
                                        wy_origin_leads_to(scope->members, library->path)))) {
        add_torch_library(judge, scope, name);
    } else if (bundled) {
        if (!g_ptr_array_find(scope->members, bundled, NULL))
            g_ptr_array_add(scope->members, (void *)bundled);
    } else if (!wy_scope_lacks(scope, name) && !wy_strings_has(scope->trusted, name)) {
        seek_outside(judge, scope, (WyAbsence){needed, binary}, name);
    }
}

static void absence_free(void *pointer)
{
    WyAbsence *absence = pointer;
    g_free(absence->condition);
    g_free(absence);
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
    const WyProfile *profile = wy_judge_exporter(judge);
    WyScope *scope = g_new(WyScope, 1);
    *scope = (WyScope){root, .members = g_ptr_array_new(),
                       .torch = g_new0(bool, profile ? profile->libraries->len : 0),
                       .trusted = wy_strings_new(),
                       .absent = g_ptr_array_new_with_free_func(absence_free)};
    g_ptr_array_add(scope->members, (void *)root);
    if (profile)
        WY_EACH (const WyLibrary, library, profile->libraries)
            if (library->global)
                add_torch_library(judge, scope, library->name);

    WY_EACH (const WyBinary, member, scope->members)
        WY_EACH (const char, needed, member->needed)
            resolve(judge, scope, member, needed);
    return scope;
}

bool wy_is_module(const WyBinary *binary)
{
    WY_EACH (const char, name, binary->exports)
        if (g_str_has_prefix(name, "PyInit_"))
            return true;
    return false;
}

bool wy_is_entry(const WyManifest *manifest, const WyBinary *binary)
{
    WY_EACH (const WyBinary, other, manifest->binaries)
        WY_EACH (const char, needed, other->needed)
            if (other != binary && !other->program && wy_binary_goes_by(binary, needed))
                return wy_is_module(binary);
    return true;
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
            if (loadable && (pass ? !is_covered(scopes, binary) : wy_is_entry(manifest, binary)))
                g_ptr_array_add(scopes, scope_new(judge, binary));
        }
    return scopes;
}
