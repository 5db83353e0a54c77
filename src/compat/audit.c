#include "wheelyard/compat/audit.h"

#include "wheelyard/base/version.h"
#include "wheelyard/stack/cuda.h"
#include "wheelyard/stack/gpu.h"
#include "wheelyard/stack/libraries.h"

static void audit_runtime(const WyManifest *manifest, const WyAuditTerms *terms, GPtrArray *faults)
{
    const char *cuda = terms->target->cuda;
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, needed, binary->needed) {
            g_autofree char *major = wy_cuda_library_major(needed);
            if (major && wy_cuda_is_version(cuda) && !wy_version_same_prefix(major, cuda, 1) &&
                !wy_strings_match(terms->skip_load, binary->path))
                wy_strings_addf(faults, "%s needs %s from CUDA %s, but torch is built for CUDA %s",
                                binary->path, needed, major, cuda);
        }
}

static void audit_gpu_code(const WyGpuCode *code, const WyAuditTerms *terms, GPtrArray *faults)
{
    if (!wy_target_has_cuda(terms->target) || terms->jit)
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

static void audit_floor(const WyNeeds *needs, const WyAuditTerms *terms, const WyProfile *profile,
                        GPtrArray *faults, GPtrArray *warnings)
{
    if (!needs->min_glibc && !needs->min_libstdcxx)
        return;
    g_autofree char *floor = wy_library_manylinux(needs->min_glibc, needs->min_libstdcxx);
    if (terms->glibc && wy_version_compare(needs->min_glibc, terms->glibc) <= 0 &&
        (!floor || wy_version_compare(floor, terms->glibc) > 0) && needs->min_libstdcxx)
        wy_strings_addf(faults,
                        "it needs GLIBCXX_%s, which systems with glibc %s (build.glibc) lack",
                        needs->min_libstdcxx, terms->glibc);
    if (!terms->glibc && profile && floor && wy_version_compare(floor, profile->min_glibc) > 0)
        wy_strings_addf(warnings, "needs a system with glibc %s, where torch itself needs only %s",
                        floor, profile->min_glibc);
}

void wy_audit(const WyManifest *manifest, const WyAuditTerms *terms, WyShelf *shelf,
              GPtrArray *faults, GPtrArray *warnings)
{
    g_autoptr(WyStack) stack = wy_stack_of_target(terms->target);
    stack->profile = g_strdup(terms->profile);
    stack->glibc = g_strdup(terms->glibc);
    const WyEvidence waived = {.skip_load = terms->skip_load};
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, &waived, shelf);

    audit_runtime(manifest, terms, faults);
    /* The smoke test will load every binary, so here none is optional unless the matrix says so. */
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_PROOF ||
            (finding->weight != WY_FINDING_NOTE && finding->cause != WY_CAUSE_UNKNOWN))
            wy_strings_add(faults, finding->text);
        else if (finding->weight == WY_FINDING_DOUBT || finding->cause == WY_CAUSE_LIBRARY_PATH)
            wy_strings_add(warnings, finding->text);
    audit_gpu_code(&manifest->needs.gpu_code, terms, faults);
    audit_floor(&manifest->needs, terms, wy_shelf_find(shelf, stack, terms->target->os), faults,
                warnings);
    wy_strings_extend(faults, manifest->problems);
}
