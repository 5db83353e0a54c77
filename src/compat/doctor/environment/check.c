#include "wheelyard/compat/doctor/environment_check.h"

#include "distribution.h"
#include "fixes.h"
#include "wheelyard/compat/stack/libraries.h"

static const WyField wy_extension_fields[] = {
    WY_FIELD(WyExtension, project),
    WY_FIELD(WyExtension, version),
    WY_FIELD(WyExtension, modules),
    WY_STRUCT(WyExtension, origin, wy_origin_type),
    WY_FIELD(WyExtension, cuda),
    WY_RECORD(WyExtension, verdict, wy_verdict_type),
    WY_ENUM(WyExtension, cause, wy_cause_names),
    WY_RECORDS(WyExtension, fixes, wy_fix_type),
    {0},
};
WY_DEFINE_RECORD(WyExtension, wy_extension);

static const WyField wy_environment_check_fields[] = {
    WY_FIELD(WyEnvironmentCheck, torch_faults),
    WY_ENUM(WyEnvironmentCheck, torch_cause, wy_cause_names),
    WY_FIELD(WyEnvironmentCheck, lost_libraries),
    WY_RECORDS(WyEnvironmentCheck, extensions, wy_extension_type),
    {0},
};
WY_DEFINE_RECORD(WyEnvironmentCheck, wy_environment_check);

void wy_environment_check_follow_rpaths(WyStack *stack, const char *site,
                                        const WyManifest *manifest)
{
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, rpath, binary->rpath) {
            g_autofree char *relative = site ? wy_binary_origin_folder(binary, rpath) : NULL;
            g_autofree char *folder = relative ? wy_path(site, relative) : g_strdup(rpath);
            WY_EACH (const char, needed, binary->needed) {
                g_autofree char *path = wy_path(folder, needed);
                if (g_path_is_absolute(path) && wy_file_exists(path))
                    wy_strings_add(stack->libraries, needed);
            }
        }
}

/* torch. */

static void add_lost(WyEnvironmentCheck *check, const char *who, const char *library)
{
    wy_strings_addf(check->torch_faults, "%s needs %s, which is not installed", who, library);
    wy_strings_add_once(check->lost_libraries, library);
}

/* On Windows, `import torch` loads every DLL in torch/lib, and fails if any one does. */
static void check_torch_dlls(WyEnvironmentCheck *check, const char *site, const WyStack *stack,
                             const WyProfile *profile)
{
    WY_EACH (const WyLibrary, library, profile->libraries) {
        g_autofree char *file = library->path ? wy_path(site, library->path) : NULL;
        g_autoptr(WyBinary) binary = file ? wy_binary_load(file, library->path, NULL) : NULL;
        if (!binary)
            continue;
        WY_EACH (const char, needed, binary->needed) {
            g_autofree char *name = g_ascii_strdown(needed, -1);
            const WyLibrary *own = wy_profile_library(profile, name, NULL);
            if (!(own && own->path) && !wy_library_is_system(name) &&
                !wy_strings_has(stack->libraries, name))
                add_lost(check, library->path, needed);
        }
    }
}

/* Another build than PyTorch's own may find its libraries by paths that a profile does not hold. */
static void check_torch_libraries(WyEnvironmentCheck *check, const WyStack *stack,
                                  const WyProfile *profile)
{
    WY_EACH (const WyLibrary, library, profile->libraries) {
        bool must_be_near = !stack->foreign || wy_library_kind(library->name) == WY_LIBRARY_TORCH;
        if (library->loaded && !library->path && must_be_near &&
            !wy_strings_has(stack->libraries, library->name))
            add_lost(check, "torch", library->name);
    }
}

static void check_torch(WyEnvironmentCheck *check, const WyProbe *probe, WyProfileSet *profile_set)
{
    if (!probe->torch_site) {
        wy_strings_add(check->torch_faults, "torch is not installed");
        return;
    }
    if (wy_equal(probe->stack.os, "macos"))
        return;

    g_autoptr(GError) problem = NULL;
    const WyProfile *profile = wy_profile_set_add_probed(profile_set, probe->torch_site, &problem);
    if (!profile)
        wy_strings_add(check->torch_faults, problem->message);
    else if (wy_equal(profile->os, "windows"))
        check_torch_dlls(check, probe->torch_site, &probe->stack, profile);
    else
        check_torch_libraries(check, &probe->stack, profile);
}

/* What rules out a wheel that needs only a driver is a fault of torch's own. */
static void check_devices(WyEnvironmentCheck *check, const WyStack *stack,
                          WyProfileSet *profile_set)
{
    if (!wy_cuda_is_version(stack->cuda))
        return;
    g_autoptr(WyManifest) bare = wy_manifest_new();
    bare->filename = g_strdup("torch");
    bare->needs.min_driver = g_strdup("0");
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(bare, stack, NULL, profile_set);
    WY_EACH (const WyFinding, finding, verdict->findings) {
        if (finding->weight != WY_FINDING_PROOF)
            continue;
        wy_strings_add_once(check->torch_faults, finding->text);
        check->torch_cause = check->torch_cause ? check->torch_cause : finding->cause;
    }
}

/* Extensions. */

/* A wheel for another torch often has another C++ ABI or CUDA too, which is then not the cause. */
static WyCause cause_of(const WyVerdict *verdict)
{
    WyCause cause = WY_CAUSE_UNKNOWN;
    bool other_torch = false, may_crash = false;
    WY_EACH (const WyFinding, finding, verdict->findings) {
        bool is_version = finding->cause == WY_CAUSE_TORCH_VERSION;
        other_torch |= is_version;
        may_crash |= is_version && finding->weight == WY_FINDING_DOUBT;
        if (finding->weight == WY_FINDING_PROOF && !cause)
            cause = finding->cause;
    }
    bool follows = cause == WY_CAUSE_STRING_ABI || cause == WY_CAUSE_CUDA_VERSION;
    return (other_torch && follows) || (may_crash && !cause) ? WY_CAUSE_TORCH_VERSION : cause;
}

static WyExtension *judge_installed(const WyDistribution *installed, const WyStack *given,
                                    WyProfileSet *profile_set)
{
    const WyManifest *manifest = installed->manifest;
    g_autoptr(WyStack) stack = wy_record_copy(&wy_stack_type, given);
    wy_environment_check_follow_rpaths(stack, installed->root, manifest);

    WyExtension *extension = wy_extension_new();
    extension->project = g_strdup(manifest->project);
    extension->version = g_strdup(manifest->version);
    extension->cuda = g_strdup(manifest->needs.cuda_runtime);
    wy_strings_extend(extension->modules, manifest->top_level);
    wy_record_assign(&wy_origin_type, &extension->origin, &installed->origin);
    extension->verdict = wy_verdict_judge(manifest, stack, NULL, profile_set);
    extension->cause = cause_of(extension->verdict);
    return extension;
}

WyEnvironmentCheck *wy_environment_check_foresee(const WyProbe *probe, const WyStack *stack,
                                                 WyProfileSet *profile_set)
{
    WyEnvironmentCheck *check = wy_environment_check_new();
    check_devices(check, stack, profile_set);
    g_autoptr(GPtrArray) distributions = wy_distributions_linking_torch(probe);
    WY_EACH (const WyDistribution, installed, distributions) {
        WyExtension *extension = judge_installed(installed, stack, profile_set);
        wy_extension_find_fixes(extension, stack, probe->interpreter);
        g_ptr_array_add(check->extensions, extension);
    }
    return check;
}

WyEnvironmentCheck *wy_environment_check_run(const WyProbe *probe, const WyStack *stack,
                                             WyProfileSet *profile_set)
{
    WyEnvironmentCheck *check = wy_environment_check_foresee(probe, stack, profile_set);
    guint of_devices = check->torch_faults->len;
    check_torch(check, probe, profile_set);
    if (check->torch_faults->len > of_devices)
        check->torch_cause = WY_CAUSE_NOT_THE_WHEEL;
    return check;
}

bool wy_environment_check_is_clean(const WyEnvironmentCheck *check)
{
    WY_EACH (const WyExtension, extension, check->extensions)
        if (extension->verdict->verdict < WY_LINKS)
            return false;
    return check->torch_faults->len == 0;
}

WyExtension *wy_environment_check_find(const WyEnvironmentCheck *check, const char *project)
{
    WY_EACH (WyExtension, extension, check->extensions)
        if (wy_equal(extension->project, project))
            return extension;
    return NULL;
}
