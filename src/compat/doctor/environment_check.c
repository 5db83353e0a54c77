#include "wheelyard/compat/doctor/environment_check.h"

#include "wheelyard/compat/stack/libraries.h"

static const WyField wy_extension_fields[] = {
    WY_FIELD(WyExtension, project),
    WY_FIELD(WyExtension, version),
    WY_FIELD(WyExtension, modules),
    WY_RECORD(WyExtension, verdict, wy_verdict_type),
    WY_ENUM(WyExtension, cause, wy_cause_names),
    {0},
};
WY_DEFINE_RECORD(WyExtension, wy_extension);

static const WyField wy_environment_check_fields[] = {
    WY_FIELD(WyEnvironmentCheck, torch_faults),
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
                wy_strings_addf(check->torch_faults, "%s needs %s, which is not installed",
                                library->path, needed);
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
            wy_strings_addf(check->torch_faults, "torch needs %s, which is not installed",
                            library->name);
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

/* Extensions. */

static bool links_torch(const WyManifest *manifest)
{
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, needed, binary->needed) {
            WyLibraryKind kind = wy_library_kind(needed);
            if (kind >= WY_LIBRARY_TORCH && kind <= WY_LIBRARY_TORCH_ROCM)
                return true;
        }
    return manifest->needs.torch_abi != WY_TORCH_ABI_NONE;
}

/* A wheel for another torch often has another C++ ABI or CUDA too, which is then not the cause. */
static WyCause cause_of(const WyVerdict *verdict)
{
    WyCause cause = WY_CAUSE_UNKNOWN;
    bool other_torch = false;
    WY_EACH (const WyFinding, finding, verdict->findings) {
        other_torch |= finding->cause == WY_CAUSE_TORCH_VERSION;
        if (finding->weight == WY_FINDING_PROOF && !cause)
            cause = finding->cause;
    }
    bool follows = cause == WY_CAUSE_STRING_ABI || cause == WY_CAUSE_CUDA_VERSION;
    return other_torch && follows ? WY_CAUSE_TORCH_VERSION : cause;
}

static WyExtension *judge_installed(const WyManifest *manifest, const char *site,
                                    const WyStack *given, WyProfileSet *profile_set)
{
    g_autoptr(WyStack) stack = wy_record_copy(&wy_stack_type, given);
    wy_environment_check_follow_rpaths(stack, site, manifest);

    WyExtension *extension = wy_extension_new();
    extension->project = g_strdup(manifest->project);
    extension->version = g_strdup(manifest->version);
    wy_strings_extend(extension->modules, manifest->top_level);
    extension->verdict = wy_verdict_judge(manifest, stack, NULL, profile_set);
    extension->cause = cause_of(extension->verdict);
    return extension;
}

/* These are gigabytes of binaries, of which none is an extension. */
static bool comes_with_torch(const char *dist_info)
{
    return wy_matches("(?i)^(torch|(pytorch_)?triton\\w*|cuda_\\w+|nvidia_(cu|nccl|nv)\\w*)-",
                      dist_info);
}

WyEnvironmentCheck *wy_environment_check_run(const WyProbe *probe, const WyStack *stack,
                                             WyProfileSet *profile_set)
{
    WyEnvironmentCheck *check = wy_environment_check_new();
    check_torch(check, probe, profile_set);

    /* Of two copies of a project, Python imports the first. */
    g_autoptr(GPtrArray) seen = wy_strings_new();
    WY_EACH (const char, site, probe->sites) {
        g_autoptr(GPtrArray) names = wy_folder_list(site);
        WY_EACH (const char, name, names) {
            if (!g_str_has_suffix(name, ".dist-info") || comes_with_torch(name))
                continue;
            g_autoptr(WyManifest) manifest = wy_manifest_read_installed(site, name, NULL);
            if (manifest && manifest->project && manifest->version &&
                wy_strings_add_once(seen, manifest->project) && links_torch(manifest))
                g_ptr_array_add(check->extensions,
                                judge_installed(manifest, site, stack, profile_set));
        }
    }
    return check;
}

bool wy_environment_check_is_clean(const WyEnvironmentCheck *check)
{
    WY_EACH (const WyExtension, extension, check->extensions)
        if (extension->verdict->verdict < WY_LINKS)
            return false;
    return check->torch_faults->len == 0;
}

static const WyExtension *extension_of(const WyEnvironmentCheck *check,
                                       const WyDiagnosis *diagnosis)
{
    WY_EACH (const WyExtension, extension, check->extensions)
        if (wy_equal(extension->project, diagnosis->project) ||
            wy_strings_has(extension->modules, diagnosis->module))
            return extension;
    return NULL;
}

static void advise(WyDiagnosis *diagnosis, const char *advice)
{
    g_ptr_array_set_size(diagnosis->fixes, 0);
    g_ptr_array_set_size(diagnosis->advice, 0);
    wy_strings_add(diagnosis->advice, advice);
}

static WyDiagnosis *diagnose_extension(const WyExtension *extension, const WyDiagnosis *whole)
{
    WyDiagnosis *own = wy_diagnosis_new();
    wy_stack_overlay(&own->stack, &whole->stack);
    own->project = g_strdup(extension->project);
    own->interpreter = g_strdup(whole->interpreter);
    wy_diagnosis_conclude(own, WY_CAUSES(extension->cause));
    return own;
}

/* With no error to explain, the first broken extension gives the cause, and each gets its fix. */
static void blame_each(const WyEnvironmentCheck *check, WyDiagnosis *diagnosis)
{
    g_ptr_array_set_size(diagnosis->fixes, 0);
    g_ptr_array_set_size(diagnosis->advice, 0);
    WY_EACH (const WyExtension, extension, check->extensions) {
        if (!extension->cause)
            continue;
        g_autoptr(WyDiagnosis) own = diagnose_extension(extension, diagnosis);
        if (!diagnosis->project) {
            diagnosis->project = g_strdup(own->project);
            diagnosis->candidates = own->candidates;
            wy_set(&diagnosis->cause, own->cause);
        }
        wy_strings_addf(diagnosis->advice, "%s: %s", extension->project,
                        (char *)own->advice->pdata[0]);
    }
    if (diagnosis->advice->len == 0)
        advise(diagnosis,
               wy_environment_check_is_clean(check)
                   ? "The installed binaries show no fault."
                   : "The installed binaries prove no cause; see each verdict's reasons.");
}

/* For an error that names no package: the only broken extension that could have caused it. */
static const WyExtension *only_suspect(const WyEnvironmentCheck *check,
                                       const WyDiagnosis *diagnosis)
{
    const WySymptom *gravest = wy_list_at(diagnosis->symptoms, 0);
    if (!gravest || gravest->severity == WY_SEVERITY_ASIDE)
        return NULL;
    const WyExtension *suspect = NULL;
    WY_EACH (const WyExtension, extension, check->extensions)
        if (diagnosis->candidates & WY_CAUSES(extension->cause)) {
            if (suspect)
                return NULL;
            suspect = extension;
        }
    return suspect;
}

void wy_environment_check_inform(const WyEnvironmentCheck *check, WyDiagnosis *diagnosis)
{
    const WyExtension *suspect =
        diagnosis->module ? extension_of(check, diagnosis) : only_suspect(check, diagnosis);
    if (suspect)
        wy_set(&diagnosis->project, suspect->project);

    if (diagnosis->cause) {
        wy_diagnosis_conclude(diagnosis, diagnosis->candidates);
    } else if (check->torch_faults->len) {
        wy_set(&diagnosis->project, "torch");
        wy_diagnosis_conclude(diagnosis, WY_CAUSES(WY_CAUSE_NOT_THE_WHEEL));
    } else if (diagnosis->symptoms->len == 0) {
        blame_each(check, diagnosis);
    } else {
        bool decides = suspect && suspect->cause;
        wy_diagnosis_conclude(diagnosis,
                              decides ? WY_CAUSES(suspect->cause) : diagnosis->candidates);
    }
}
