#include "wheelyard/compat/verdict/audit.h"

#include "judge.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/util/formats/version.h"

static void audit_runtime(const WyManifest *manifest, const WyAuditTerms *terms, GPtrArray *faults)
{
    const char *cuda = terms->config->cuda;
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, needed, binary->needed) {
            g_autofree char *major = wy_cuda_library_major(needed);
            if (major && wy_cuda_is_version(cuda) && !wy_version_same_prefix(major, cuda, 1) &&
                !wy_strings_match(terms->skip_load, binary->path))
                wy_strings_addf(faults, "%s needs %s from CUDA %s, but torch is built for CUDA %s",
                                binary->path, needed, major, cuda);
        }
}

static bool is_ruled_out(const WyAuditTerms *terms, const char *arch)
{
    g_autofree char *capability = wy_gpu_capability(arch);
    for (guint i = 0; terms->left_out_archs && i < terms->left_out_archs->len; i++) {
        g_autofree char *other = wy_gpu_capability(terms->left_out_archs->pdata[i]);
        if (wy_equal(capability, other))
            return true;
    }
    return false;
}

static void warn_of_ruled_out(const GPtrArray *archs, const char *built, GPtrArray *warnings)
{
    g_autofree char *listed = wy_strings_join(archs, " ");
    if (archs->len)
        wy_strings_addf(warnings, "it has no code for %s, which the package rules out; it has %s",
                        listed, built);
}

/* With no list in the matrix, the wheel has to run wherever its torch and the package do. */
static void audit_default_archs(const WyGpuCode *code, const WyGpuCode *torch,
                                const WyAuditTerms *terms, GPtrArray *faults, GPtrArray *warnings)
{
    g_autoptr(GPtrArray) lacking = wy_strings_new();
    g_autoptr(GPtrArray) ruled_out = wy_strings_new();
    g_autoptr(GPtrArray) by_ptx = wy_strings_new();
    bool serves_any = false;
    WY_EACH (const char, arch, torch->cubin) {
        WyGpuFit fit = wy_gpu_fit(code, arch);
        serves_any |= fit != WY_GPU_FIT_NONE;
        if (fit != WY_GPU_FIT_CUBIN && !wy_matches("[af]$", arch))
            wy_strings_add(fit == WY_GPU_FIT_PTX       ? by_ptx
                           : is_ruled_out(terms, arch) ? ruled_out
                                                       : lacking,
                           arch);
    }
    if (!serves_any)
        wy_strings_extend(lacking, ruled_out);
    g_autofree char *wanted = wy_strings_join(lacking->len ? lacking : by_ptx, " ");
    g_autofree char *built = wy_gpu_code_describe(code);
    if (lacking->len) {
        wy_strings_addf(faults,
                        "its torch runs on %s, but the wheel has only %s; its build may ignore "
                        "TORCH_CUDA_ARCH_LIST. To serve fewer GPUs, list them in build.gpu_archs",
                        wanted, built);
        return;
    }
    warn_of_ruled_out(ruled_out, built, warnings);
    if (by_ptx->len)
        wy_strings_addf(warnings, "it reaches %s only through PTX, since it has only %s", wanted,
                        built);
}

/*
 * Whether the wheel has one of the listed architectures, and all that it has are newer than this.
 */
static bool is_below_the_oldest(const WyGpuCode *code, const GPtrArray *listed, const char *arch)
{
    g_autofree char *capability = wy_gpu_capability(arch);
    bool has_any = false;
    WY_EACH (const char, other, listed) {
        g_autofree char *its = wy_gpu_capability(other);
        if (!wy_gpu_code_has_arch(code, other))
            continue;
        if (wy_version_compare(its, capability) < 0)
            return false;
        has_any = true;
    }
    return has_any;
}

static void audit_listed_archs(const WyGpuCode *code, const WyAuditTerms *terms, GPtrArray *faults,
                               GPtrArray *warnings)
{
    g_autoptr(GPtrArray) lacking = wy_strings_new();
    g_autoptr(GPtrArray) too_old = wy_strings_new();
    bool is_the_packages_choice = true;
    WY_EACH (const char, arch, terms->gpu_archs) {
        if (wy_gpu_code_has_arch(code, arch))
            continue;
        bool ruled_out = is_ruled_out(terms, arch);
        bool is_too_old = ruled_out && is_below_the_oldest(code, terms->gpu_archs, arch);
        wy_strings_add(is_too_old ? too_old : lacking, arch);
        is_the_packages_choice &= ruled_out;
    }
    g_autofree char *wanted = wy_strings_join(lacking, " ");
    g_autofree char *built = wy_gpu_code_describe(code);
    if (lacking->len)
        wy_strings_addf(
            faults, "build.gpu_archs asks for %s, but the wheel has only %s; %s", wanted, built,
            is_the_packages_choice ? "the package is written for those, so list them instead"
                                   : "its build may ignore TORCH_CUDA_ARCH_LIST");
    else
        warn_of_ruled_out(too_old, built, warnings);
}

static void audit_gpu_code(const WyGpuCode *code, const WyAuditTerms *terms,
                           const WyProfile *profile, GPtrArray *faults, GPtrArray *warnings)
{
    if (!wy_build_config_has_cuda(terms->config) || terms->jit)
        return;
    if (wy_gpu_code_is_empty(code))
        wy_strings_add(faults,
                       "the wheel has no GPU code: its build fell back to the CPU. Force CUDA in "
                       "build.env, or set audit.gpu_code: jit if it compiles at run time");
    else if (terms->gpu_archs->len)
        audit_listed_archs(code, terms, faults, warnings);
    else if (profile && !terms->imported)
        audit_default_archs(code, &profile->gpu_code, terms, faults, warnings);
}

static void audit_glibc(const WyManifest *manifest, const WyAuditTerms *terms,
                        const WyProfile *profile, GPtrArray *faults, GPtrArray *warnings)
{
    if (!wy_equal(manifest->needs.os, "linux"))
        return;
    g_autofree char *cause = NULL;
    g_autofree char *needed = wy_library_manylinux(manifest->binaries, &cause);
    if (terms->glibc && cause && (!needed || wy_version_compare(needed, terms->glibc) > 0))
        wy_strings_addf(faults, "it needs %s, which systems with glibc %s (build.glibc) lack",
                        cause, terms->glibc);
    if (!terms->glibc && profile && profile->min_glibc && needed &&
        wy_version_compare(needed, profile->min_glibc) > 0)
        wy_strings_addf(warnings, "needs a system with glibc %s, where torch itself needs only %s",
                        needed, profile->min_glibc);
}

void wy_audit(const WyManifest *manifest, const WyAuditTerms *terms, WyProfileSet *profile_set,
              GPtrArray *faults, GPtrArray *warnings)
{
    g_autoptr(WyStack) stack = wy_stack_of_build_config(terms->config);
    stack->profile = g_strdup(terms->profile);
    stack->glibc = g_strdup(terms->glibc);
    /* The smoke test will load every binary, so none is optional unless the matrix says so. */
    const WyEvidence waived = {.skip_load = terms->skip_load};
    g_autoptr(WyVerdict) verdict = wy_judge_run(manifest, stack, &waived, profile_set, true);

    audit_runtime(manifest, terms, faults);
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_PROOF)
            wy_strings_add(faults, finding->text);
        else if (finding->weight == WY_FINDING_DOUBT || finding->cause == WY_CAUSE_LIBRARY_PATH)
            wy_strings_add(warnings, finding->text);

    const WyProfile *profile = wy_profile_set_find(profile_set, stack, terms->config->os);
    audit_gpu_code(&manifest->needs.gpu_code, terms, profile, faults, warnings);
    audit_glibc(manifest, terms, profile, faults, warnings);
    wy_strings_extend(faults, manifest->problems);
}
