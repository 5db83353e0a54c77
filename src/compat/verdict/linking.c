/* Turns a scope into findings: the libraries that it lacks, then the symbols. */
#include "scope.h"

#include "wheelyard/compat/stack/libraries.h"

#include <string.h>

static const char *part_to_change(WyCause cause)
{
    switch (cause) {
    case WY_CAUSE_UNKNOWN:
    case WY_CAUSE_LIBRARY_PATH:
        return NULL;
    case WY_CAUSE_CUDA_VERSION:
    case WY_CAUSE_CPU_TORCH:
    case WY_CAUSE_ROCM_TORCH:
        return "cuda";
    default:
        return "torch";
    }
}

/* Libraries. */

/* The end of a sentence about a library that the binary cannot find; perhaps empty. */
static char *blame_rpath(const WyBinary *binary)
{
    WY_EACH (const char, folder, binary->rpath)
        if (*folder == '/')
            return g_strdup_printf("; its RPATH %s leads into the machine that built it", folder);
    return g_strdup("");
}

/* `names` is the absent library's, perhaps with others like it. */
static void report_absence(WyJudge *judge, const WyAbsence *absence, const char *names)
{
    const WyBinary *binary = absence->needed_by;
    WyCause cause = wy_cause_of_absent_library(absence->name, judge->stack->cuda);
    const WyLibrary *unloaded =
        judge->profile ? wy_profile_library(judge->profile, absence->name, NULL) : NULL;

    bool lacks_cuda = cause == WY_CAUSE_CPU_TORCH || cause == WY_CAUSE_ROCM_TORCH;
    g_autofree char *detail = lacks_cuda ? g_strdup("") : blame_rpath(binary);
    WY_EACH (const WyBinary, stray, judge->manifest->binaries)
        if (wy_binary_goes_by(stray, absence->name))
            wy_setf(&detail, "%s; the loader cannot find the wheel's %s", detail, stray->path);
    if (unloaded && unloaded->path)
        wy_setf(&detail, "; torch installs %s but does not load it", unloaded->path);

    if (absence->condition)
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_LIBRARY_PATH, NULL,
                      "%s needs %s, which %s must provide%s%s", binary->path, names,
                      absence->condition, unloaded ? detail : "",
                      judge->stack->probed ? "" : "; `--env` looks on a machine");
    else
        wy_judge_find(judge, WY_FINDING_PROOF, unloaded ? WY_CAUSE_LIBRARY_PATH : cause,
                      part_to_change(cause),
                      "%s needs %s, which neither the wheel, its dependencies%s nor %s provides%s",
                      binary->path, names, judge->stack->probed ? ", this machine" : "",
                      judge->torch, detail);
}

static bool are_alike(const WyAbsence *a, const WyAbsence *b)
{
    return a->needed_by == b->needed_by && wy_equal(a->condition, b->condition) &&
           wy_library_kind(a->name) == WY_LIBRARY_OTHER &&
           wy_library_kind(b->name) == WY_LIBRARY_OTHER;
}

/* A run of third parties' libraries, such as FFmpeg's seven, gets one sentence. */
static void report_absences(WyJudge *judge, const WyScope *scope)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyAbsence, absence, scope->absent) {
        const WyAbsence *next = wy_list_at(scope->absent, absence_index + 1);
        wy_strings_add(names, absence->name);
        if (next && are_alike(absence, next))
            continue;
        g_autofree char *joined = wy_strings_join(names, ", ");
        report_absence(judge, absence, joined);
        g_ptr_array_set_size(names, 0);
    }
}

/* No proof, because a package may load its libraries by hand, in order. */
static void note_stray_members(WyJudge *judge, const WyScope *scope)
{
    WY_EACH (const WyBinary, binary, scope->members)
        WY_EACH (const char, needed, binary->needed) {
            const WyBinary *member = wy_binaries_find(scope->members, needed);
            if (!member || judge->windows || wy_origin_leads_to(scope->members, member->path))
                continue;
            g_autofree char *detail = blame_rpath(binary);
            wy_judge_find(judge, WY_FINDING_NOTE, WY_CAUSE_LIBRARY_PATH, NULL,
                          "%s finds %s only if the package loads it first%s", binary->path,
                          member->path, detail);
        }
}

/* Symbols. */

typedef enum {
    FOUND,
    MISSING,
    ONLY_IN_SIBLING_BINARY,
    PERHAPS_IN_THIRD_PARTY,
    DIFFERS_BY_BUILD,
} Lookup;

/* In the libraries of the judge's exporter whose `among` is set. */
static Lookup lookup_in_torch(const WyJudge *judge, const char *symbol, const bool *among)
{
    if (!judge->siblings)
        return wy_profile_exports(judge->profile, symbol, among) ? FOUND : MISSING;
    WyTruth truth = wy_siblings_export(judge->siblings, symbol, among);
    return truth == WY_YES ? FOUND : truth == WY_NO ? MISSING : DIFFERS_BY_BUILD;
}

/* A PE import names its DLL, and is sought nowhere else. */
static Lookup lookup_pe(const WyJudge *judge, const WyScope *scope, const WyImports *group,
                        const char *symbol)
{
    const WyBinary *member = wy_binaries_find(scope->members, group->library);
    if (member)
        return wy_binary_exports(member, symbol) ? FOUND : MISSING;

    const WyProfile *profile = wy_judge_exporter(judge);
    g_autofree char *name = g_ascii_strdown(group->library, -1);
    guint index;
    if (!profile || !wy_profile_library(profile, name, &index) || *symbol == '#')
        return FOUND;

    g_autofree bool *only = g_new0(bool, profile->libraries->len);
    only[index] = true;
    return lookup_in_torch(judge, symbol, only);
}

static bool needs_third_party(const WyScope *scope)
{
    WY_EACH (const char, name, scope->trusted)
        if (wy_library_kind(name) == WY_LIBRARY_OTHER)
            return true;
    return wy_scope_lacks_third_party(scope);
}

/* Whether a library that we cannot see into might be the one that exports the symbol. */
static bool may_be_unseen(const WyScope *scope, const char *symbol)
{
    bool is_torch = wy_symbol_is_torch(symbol);
    WY_EACH (const char, name, scope->trusted) {
        WyLibraryKind kind = wy_library_kind(name);
        if (kind == WY_LIBRARY_DRIVER
                ? wy_matches("^(cu[A-Z]|cuvid|nvml|optix|egl|D3D|DXCore)", symbol)
                : !is_torch && kind != WY_LIBRARY_RUNTIME && kind != WY_LIBRARY_PYTHON)
            return true;
    }
    /* An absent library is reported by itself, not through every symbol that it would bring. */
    return scope->absent->len > 0 && (!is_torch || wy_symbol_is_cuda(symbol));
}

static bool is_from_toolkit(const WyJudge *judge, const WyImports *group)
{
    return judge->siblings && group->library &&
           wy_siblings_load_toolkit(judge->siblings, group->library);
}

static Lookup lookup_elf(const WyJudge *judge, const WyScope *scope, const WyImports *group,
                         const char *symbol)
{
    if (wy_symbol_is_python(symbol) || wy_binaries_export(scope->members, symbol))
        return FOUND;
    if (is_from_toolkit(judge, group))
        return wy_siblings_toolkit_exports(judge->siblings, symbol) ? FOUND : DIFFERS_BY_BUILD;
    Lookup in_torch = wy_judge_exporter(judge)     ? lookup_in_torch(judge, symbol, scope->torch)
                      : wy_symbol_is_torch(symbol) ? FOUND
                                                   : MISSING;
    if (in_torch == FOUND)
        return FOUND;

    /* GCC 13's symbol is newer than the atlas's libstdc++; min_libstdcxx accounts for it. */
    const WyProfile *system = wy_atlas_system();
    if (!group->version &&
        (may_be_unseen(scope, symbol) || !system || wy_profile_exports(system, symbol, NULL) ||
         g_str_equal(symbol, "_ZSt21ios_base_library_initv")))
        return FOUND;
    if (wy_binaries_export(judge->manifest->binaries, symbol))
        return ONLY_IN_SIBLING_BINARY;
    if (in_torch == DIFFERS_BY_BUILD)
        return DIFFERS_BY_BUILD;
    /* A project may define names of its own in torch's namespaces. */
    return !judge->strict && !group->version && needs_third_party(scope) &&
                   !wy_atlas_exports(symbol, "linux")
               ? PERHAPS_IN_THIRD_PARTY
               : MISSING;
}

/* The versions that the group's library defines; NULL if it is not ours to judge. */
static const GPtrArray *versions_of(const WyJudge *judge, const WyScope *scope, const char *name)
{
    const WyBinary *member = wy_binaries_find(scope->members, name);
    guint index = 0;
    const WyProfile *profile = wy_judge_exporter(judge);
    const WyLibrary *library = profile ? wy_profile_library(profile, name, &index) : NULL;
    return member                                            ? member->versions
           : library && library->path && scope->torch[index] ? library->versions
                                                             : NULL;
}

static WyCause cause_of_missing(const WyJudge *judge, const WyImports *group, const char *symbol)
{
    if (group->library && wy_library_kind(group->library) == WY_LIBRARY_NVIDIA)
        return WY_CAUSE_CUDA_VERSION;
    if (!wy_symbol_is_torch(symbol))
        return WY_CAUSE_UNKNOWN;
    const WyProfile *profile = wy_judge_exporter(judge);
    WyStringAbi abi = wy_symbol_string_abi(symbol);
    if (profile && abi && abi != profile->string_abi)
        return WY_CAUSE_STRING_ABI;
    return wy_stack_is_prerelease(judge->stack) ? WY_CAUSE_TORCH_PRERELEASE
                                                : WY_CAUSE_TORCH_VERSION;
}

static void report_missing(WyJudge *judge, const WyBinary *binary, const WyImports *group,
                           const GPtrArray *missing)
{
    const char *example = missing->pdata[0];
    WY_EACH (const char, symbol, missing)
        if (wy_symbol_is_torch(symbol) &&
            (!wy_symbol_is_torch(example) || strlen(symbol) < strlen(example)))
            example = symbol;

    WyCause cause = cause_of_missing(judge, group, example);
    g_autofree char *name = wy_symbol_demangle(example);
    if (*example == '?' && !g_str_equal(name, example))
        wy_setf(&name, "%s (%s)", name, example);
    g_autofree char *more = g_strdup("");
    if (missing->len > 1)
        wy_setf(&more, ", and %u more", missing->len - 1);

    g_autofree char *lacking = g_strdup_printf("%s does not export", judge->torch);
    if (group->library)
        wy_setf(&lacking, "%s lacks with %s", group->library, judge->torch);
    else if (judge->profile && wy_profile_exports(judge->profile, example, NULL))
        wy_set(&lacking, "only a library that it does not link exports");
    else if (cause == WY_CAUSE_UNKNOWN)
        wy_set(&lacking, "no library exports");

    wy_judge_find(judge, WY_FINDING_PROOF, cause, part_to_change(cause),
                  "%s has an undefined %s that %s: %s%s", binary->path,
                  judge->windows ? "procedure" : "symbol", lacking, name, more);
    wy_strings_extend(judge->verdict->missing, missing);
}

static void report_unsure(WyJudge *judge, const WyBinary *binary, const GPtrArray *unsure)
{
    g_autofree char *name = wy_symbol_demangle(unsure->pdata[0]);
    if (unsure->len > 1)
        wy_setf(&name, "%s and %u more", name, unsure->len - 1);
    wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                  "%s imports %s, and no other build shows whether %s has that; `wheelyard torch "
                  "add` profiles it",
                  binary->path, name, judge->torch);
}

static void judge_group(WyJudge *judge, const WyScope *scope, const WyBinary *binary,
                        const WyImports *group)
{
    if (!wy_imports_are_required(group) ||
        (group->library && wy_scope_lacks(scope, group->library)))
        return;
    if (group->version && !is_from_toolkit(judge, group)) {
        const GPtrArray *versions = versions_of(judge, scope, group->library);
        if (!versions)
            return;
        WyCause cause = cause_of_missing(judge, group, "");
        if (versions->len && !wy_strings_has(versions, group->version))
            wy_judge_find(judge, WY_FINDING_PROOF, cause, part_to_change(cause),
                          "%s needs version %s of %s, which it lacks with %s", binary->path,
                          group->version, group->library, judge->torch);
    }

    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    WY_EACH (char, symbol, group->names) {
        Lookup result = (judge->windows ? lookup_pe : lookup_elf)(judge, scope, group, symbol);
        if (result == MISSING)
            g_ptr_array_add(missing, symbol);
        else if (result == DIFFERS_BY_BUILD)
            g_ptr_array_add(unsure, symbol);
        else if (result == ONLY_IN_SIBLING_BINARY)
            wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                          "%s loads only if the package first opens another of its binaries with "
                          "RTLD_GLOBAL",
                          binary->path);
        else if (result == PERHAPS_IN_THIRD_PARTY)
            wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                          "%s imports names in torch's namespaces that no release in the atlas "
                          "has, so another library that it needs must export them",
                          binary->path);
    }
    if (missing->len)
        report_missing(judge, binary, group, missing);
    else if (unsure->len)
        report_unsure(judge, binary, unsure);
}

static void note_trusted(WyJudge *judge, const WyScope *scope)
{
    WY_EACH (const char, name, scope->trusted)
        if (wy_judge_exporter(judge) && !wy_library_is_system(name))
            wy_judge_find(judge, WY_FINDING_NOTE, WY_CAUSE_UNKNOWN, NULL,
                          "%s comes from outside the wheel and torch; its exports were not checked",
                          name);
}

void wy_judge_scope(WyJudge *judge, const WyScope *scope)
{
    report_absences(judge, scope);
    WY_EACH (const WyBinary, member, scope->members)
        WY_EACH (const WyImports, group, member->import_groups)
            judge_group(judge, scope, member, group);
    note_trusted(judge, scope);
    note_stray_members(judge, scope);
}
