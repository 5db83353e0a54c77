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

/* With no list in the matrix, the wheel has to run wherever its torch does. */
static void audit_default_archs(const WyGpuCode *code, const WyGpuCode *torch, GPtrArray *faults,
                                GPtrArray *warnings)
{
    g_autoptr(GPtrArray) left_out = wy_strings_new();
    g_autoptr(GPtrArray) by_ptx = wy_strings_new();
    WY_EACH (const char, arch, torch->cubin) {
        WyGpuFit fit = wy_gpu_fit(code, arch);
        if (fit != WY_GPU_FIT_CUBIN && !wy_matches("[af]$", arch))
            wy_strings_add(fit == WY_GPU_FIT_PTX ? by_ptx : left_out, arch);
    }
    g_autofree char *wanted = wy_strings_join(left_out->len ? left_out : by_ptx, " ");
    g_autofree char *built = wy_gpu_code_describe(code);
    if (left_out->len)
        wy_strings_addf(faults,
                        "its torch runs on %s, but the wheel has only %s; its build may ignore "
                        "TORCH_CUDA_ARCH_LIST. To serve fewer GPUs, list them in build.gpu_archs",
                        wanted, built);
    else if (by_ptx->len)
        wy_strings_addf(warnings, "it reaches %s only through PTX, since it has only %s", wanted,
                        built);
}

static void audit_gpu_code(const WyGpuCode *code, const WyAuditTerms *terms, GPtrArray *faults)
{
    if (!wy_build_config_has_cuda(terms->config) || terms->jit)
        return;
    if (wy_gpu_code_is_empty(code)) {
        wy_strings_add(faults,
                       "the wheel has no GPU code: its build fell back to the CPU. Force CUDA in "
                       "build.env, or set audit.gpu_code: jit if it compiles at run time");
        return;
    }

    g_autoptr(GPtrArray) left_out = wy_strings_new();
    WY_EACH (const char, arch, terms->gpu_archs)
        if (!wy_gpu_code_has_arch(code, arch))
            wy_strings_add(left_out, arch);
    g_autofree char *wanted = wy_strings_join(left_out, " ");
    g_autofree char *built = wy_gpu_code_describe(code);
    if (left_out->len)
        wy_strings_addf(faults,
                        "build.gpu_archs asks for %s, but the wheel has only %s; its build may "
                        "ignore TORCH_CUDA_ARCH_LIST",
                        wanted, built);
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
    if (!terms->glibc && profile && needed && wy_version_compare(needed, profile->min_glibc) > 0)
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
    const WyGpuCode *code = &manifest->needs.gpu_code;
    audit_gpu_code(code, terms, faults);
    if (profile && terms->gpu_archs->len == 0 && !terms->imported && !terms->jit &&
        !wy_gpu_code_is_empty(code))
        audit_default_archs(code, &profile->gpu_code, faults, warnings);
    audit_glibc(manifest, terms, profile, faults, warnings);
    wy_strings_extend(faults, manifest->problems);
}
