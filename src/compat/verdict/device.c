/* Whether the driver and the GPUs can run the wheel's code, and torch's beside it. */
#include "judge.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

/* With cuda-compat, the driver's library is of a later branch than the kernel's module. */
static const char *driver_in_use(const WyJudge *judge)
{
    const WyStack *stack = judge->stack;
    const char *library = wy_cuda_driver_for_toolkit(stack->driver_cuda, judge->windows);
    bool is_later = !judge->windows && wy_version_compare(library, stack->driver) > 0 &&
                    !wy_version_same_prefix(library, stack->driver, 1);
    return stack->driver && is_later ? library : stack->driver;
}

static bool may_use_cuda_compat(const WyJudge *judge)
{
    const WyStack *stack = judge->stack;
    WY_EACH (const WyGpu, gpu, stack->gpus)
        if (!gpu->name || !wy_gpu_takes_cuda_compat(gpu->name))
            return false;
    return stack->gpus->len > 0 && !judge->windows && !stack->probed && !stack->driver_cuda;
}

static void require_driver(WyJudge *judge, WyCause cause, const char *minimum, const char *who)
{
    const char *driver = driver_in_use(judge);
    if (!driver || wy_version_compare(driver, minimum) >= 0)
        return;
    bool is_open = may_use_cuda_compat(judge);
    WyFinding *finding =
        wy_judge_find(judge, is_open ? WY_FINDING_DOUBT : WY_FINDING_PROOF, cause, "driver",
                      "%s needs driver %s or newer, and the stack has %s%s", who, minimum, driver,
                      is_open ? "; it runs only if NVIDIA's cuda-compat package is in use" : "");
    wy_set(&finding->floor, minimum);
}

static void judge_driver(WyJudge *judge)
{
    const WyNeeds *needs = &judge->manifest->needs;
    g_autofree char *who = NULL;
    if (needs->driver_call) {
        const char *since = wy_cuda_call_since(needs->driver_call);
        wy_setf(&who, "its import of %s, which came with CUDA %s,", needs->driver_call, since);
        require_driver(judge, WY_CAUSE_DRIVER, wy_cuda_driver_for_toolkit(since, judge->windows),
                       who);
    }
    if (needs->cuda_runtime) {
        wy_setf(&who, "its CUDA %s runtime", needs->cuda_runtime);
        require_driver(judge, WY_CAUSE_DRIVER,
                       wy_cuda_driver_for_runtime(needs->cuda_runtime, judge->windows), who);
    }
    const char *cuda = judge->stack->cuda;
    if (wy_cuda_is_version(cuda) && !wy_version_same_prefix(cuda, needs->cuda_runtime, 1))
        require_driver(judge, WY_CAUSE_DRIVER, wy_cuda_driver_for_runtime(cuda, judge->windows),
                       judge->torch);
}

/* `owner` is "it" or torch's name. */
static void judge_code(WyJudge *judge, const WyGpuCode *code, const WyGpu *gpu, const char *owner)
{
    if (!code || wy_gpu_code_is_empty(code))
        return;
    WyGpuFit fit = wy_gpu_fit(code, gpu->capability);
    g_autofree char *built = wy_gpu_code_describe(code);
    if (fit == WY_GPU_FIT_NONE) {
        g_autofree char *name = wy_equal(gpu->name, gpu->capability)
                                    ? g_strdup("")
                                    : g_strdup_printf(" (%s)", gpu->name);
        wy_judge_find(judge, WY_FINDING_PROOF, WY_CAUSE_GPU_ARCH, "gpu",
                      "%s has no GPU code for compute capability %s%s, only for %s", owner,
                      gpu->capability, name, built);
    } else if (fit == WY_GPU_FIT_PTX) {
        g_autofree char *who = g_strdup_printf("%s reaches %s only through PTX %s, which", owner,
                                               gpu->capability, code->ptx_version);
        require_driver(judge, WY_CAUSE_PTX,
                       wy_cuda_driver_for_ptx(code->ptx_version, judge->windows), who);
    }
}

static bool every_file_fits(const WyBinary *binary, const WyGpu *gpu)
{
    WY_EACH (const WyGpuCode, code, binary->narrower_gpu_code)
        if (!wy_gpu_fit(code, gpu->capability))
            return false;
    return true;
}

/*
 * A package may keep its newest kernels in a binary or a file of their own, and choose at run time.
 */
static void note_binaries_without(WyJudge *judge, const WyGpu *gpu)
{
    WY_EACH (const WyBinary, binary, judge->manifest->binaries)
        if (!wy_gpu_code_is_empty(&binary->gpu_code) &&
            !wy_gpu_fit(&binary->gpu_code, gpu->capability))
            wy_judge_find(judge, WY_FINDING_NOTE, WY_CAUSE_GPU_ARCH, "gpu",
                          "%s has no GPU code for %s, though other binaries do", binary->path,
                          gpu->capability);
        else if (!every_file_fits(binary, gpu))
            wy_judge_find(
                judge, WY_FINDING_NOTE, WY_CAUSE_GPU_ARCH, "gpu",
                "some kernels in %s have no code for %s, and fail there if they are called",
                binary->path, gpu->capability);
}

static void judge_gpu(WyJudge *judge, const WyGpu *gpu)
{
    const WyStack *stack = judge->stack;
    const WyGpuCode *own = &judge->manifest->needs.gpu_code;
    judge_code(judge, own, gpu, "it");
    if (wy_gpu_fit(own, gpu->capability))
        note_binaries_without(judge, gpu);

    bool by_table = !judge->profile && wy_stack_is_official(stack);
    g_autoptr(WyGpuCode) listed =
        by_table ? wy_torch_gpu_code(stack->torch, stack->cuda, wy_stack_platform(stack)) : NULL;
    if (judge->siblings && !listed && wy_cuda_is_version(stack->cuda))
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                      "the tables do not say which GPUs %s runs on; `wheelyard torch add` reads it",
                      judge->torch);
    judge_code(judge, judge->profile ? &judge->profile->gpu_code : listed, gpu, judge->torch);
}

/* A wheel with no GPU code. */

static bool calls_cuda(const WyManifest *manifest)
{
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, needed, binary->needed) {
            WyLibraryKind kind = wy_library_kind(needed);
            if (kind == WY_LIBRARY_TORCH_CUDA || kind == WY_LIBRARY_NVIDIA ||
                kind == WY_LIBRARY_DRIVER)
                return true;
        }
    return manifest->needs.min_driver;
}

static bool compiles_at_run_time(const WyJudge *judge)
{
    if (judge->evidence && wy_strings_has(judge->evidence->waivers, WY_JIT_WAIVER))
        return true;
    WY_EACH (const char, text, judge->manifest->requires) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (requirement && wy_matches("triton|nvrtc|cutlass-dsl|tilelang", requirement->name) &&
            wy_judge_applies(judge, requirement->marker, WY_NO) != WY_NO)
            return true;
    }
    return false;
}

/* Its binaries cannot show whether it left its kernels out, or only calls torch's own. */
static void judge_lack_of_code(WyJudge *judge)
{
    const WyManifest *manifest = judge->manifest;
    if (!manifest->needs.os || !wy_cuda_is_version(judge->stack->cuda) || judge->strict ||
        calls_cuda(manifest))
        return;

    const char *label = manifest->version ? strchr(manifest->version, '+') : NULL;
    bool is_cpu_build =
        manifest->needs.torch_abi != WY_TORCH_ABI_NONE || (label && strstr(label, "cpu"));
    if (compiles_at_run_time(judge))
        wy_judge_find(judge, WY_FINDING_NOTE, WY_CAUSE_UNKNOWN, "gpu",
                      "it has no GPU code, and seems to compile its kernels at run time");
    else
        wy_judge_find(judge,
                      is_cpu_build && judge->stack->gpus->len ? WY_FINDING_DOUBT : WY_FINDING_NOTE,
                      WY_CAUSE_GPU_ARCH, "gpu",
                      "it has no GPU code and calls no CUDA library, so it serves a GPU only if "
                      "it needs no kernel of its own");
}

void wy_judge_device(WyJudge *judge)
{
    const WyNeeds *needs = &judge->manifest->needs;
    if (wy_gpu_code_is_empty(&needs->gpu_code))
        judge_lack_of_code(judge);
    if (wy_gpu_code_is_empty(&needs->gpu_code) && !needs->min_driver)
        return;

    if (!judge->stack->driver)
        wy_strings_add(judge->verdict->unchecked, "driver");
    judge_driver(judge);

    bool all_known = judge->stack->gpus->len > 0;
    WY_EACH (const WyGpu, gpu, judge->stack->gpus) {
        all_known &= gpu->capability != NULL;
        if (gpu->capability)
            judge_gpu(judge, gpu);
    }
    if (!all_known)
        wy_strings_add(judge->verdict->unchecked, "gpu");
}
