#include "infer.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define SITE "-packages[/\\\\]{1,2}"

char *wy_error_match_binary(const WyErrorMatch *match)
{
    return wy_paste_last(match->traceback, "(?<!\\S)(\\S{1,1000}+)(?<=:)\\s{0,40}\\z");
}

char *wy_error_match_module(const WyErrorMatch *match)
{
    g_autofree char *binary = wy_error_match_binary(match);
    if (!binary || !wy_matches("\\.so[.\\d]*:$", binary))
        wy_set(&binary, "");
    char *module = wy_capture(SITE "(?:[^/]+\\.egg/)?(\\w+)/", binary);
    /* A module outside any package is named after itself, so whoever imports it says more. */
    if (!module)
        module = wy_paste_last(match->traceback, "while importing '([\\w-]{1,80})'");
    if (!module)
        module = wy_paste_last(match->traceback, SITE "(?!torch[/\\\\])(\\w{1,80})[/\\\\]");
    g_autofree char *own = wy_capture("(?:^|/)([A-Za-z]\\w*)\\.(?:cpython|abi3)[^/]*$", binary);
    if (own && !(module && g_str_has_prefix(own, module)) && !wy_matches(SITE ".*/", binary))
        wy_set(&module, own);
    return module ? module : wy_capture("(\\w+)/_\\w+\\.[^/]*$", binary);
}

bool wy_infer_from_importer(WySymptom *symptom, const WyErrorMatch *match)
{
    g_autofree char *frame = wy_paste_last(match->traceback, SITE "([\\w/\\\\]{1,200})\\.py");
    if (!frame || !wy_matches("^torch[/\\\\]+__init__$", frame))
        return false;
    symptom->causes = CAUSE(NOT_THE_WHEEL);
    wy_setf(&symptom->meaning, "torch itself cannot load: %s", symptom->meaning);
    wy_set(&symptom->mend, "Reinstall torch with its dependencies. `wheelyard doctor --env PYTHON` "
                           "names the libraries that it lacks.");
    wy_set(&symptom->module, NULL);
    return true;
}

/* Libraries. */

/* Until CUDA 11, each minor version had libraries of its own name. */
static bool brings_library(const char *cuda, const char *library)
{
    g_autofree char *major = wy_cuda_library_major(library);
    g_autofree char *old = wy_capture("\\.so\\.((?:[89]|10)\\.\\d)", library);
    return old ? wy_equal(old, cuda) : wy_version_same_prefix(major, cuda, 1);
}

/* Whether the tables rule out a build of the stack's torch for this major version of CUDA. */
static bool never_shipped_for(const WyStack *stack, const char *major)
{
    g_autofree char *torch = stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL;
    if (!torch || stack->foreign)
        return false;
    WyBuildConfig config = {.torch = torch, .cuda = "cpu", .os = "linux"};
    config.python = (char *)wy_torch_usual_python(torch);
    bool never = wy_torch_was_shipped(&config, NULL) == WY_SHIPPED;
    for (int minor = 0; minor <= 9; minor++) {
        g_autofree char *cuda = g_strdup_printf("%s.%d", major, minor);
        config.cuda = cuda;
        never &= wy_torch_was_shipped(&config, NULL) == WY_NEVER_SHIPPED;
    }
    return never;
}

static WyCauses causes_of_nvidia_library(const char *library, const WyStack *stack)
{
    g_autofree char *major = wy_cuda_library_major(library);
    if (major &&
        (stack->cuda ? !brings_library(stack->cuda, library) : never_shipped_for(stack, major)))
        return CAUSE(CUDA_VERSION);
    return CAUSE(CUDA_VERSION) | CAUSE(CPU_TORCH) | CAUSE(ROCM_TORCH) | CAUSE(LIBRARY_PATH) |
           CAUSE(TORCH_NOT_IMPORTED);
}

static WyCauses causes_of_torch_cuda_library(const char *library, const WyStack *stack)
{
    WyCauses no_cuda = CAUSE(CPU_TORCH) | CAUSE(ROCM_TORCH);
    /* Only the CUDA 11 builds of torch 1 split their library into _cu and _cpp. */
    if (!wy_matches("_cuda_(cu|cpp)\\.", library))
        return stack->cuda ? CAUSE(TORCH_NOT_IMPORTED) | CAUSE(LIBRARY_PATH) : no_cuda;
    if (wy_version_compare(stack->torch, "2.0.dev0") >= 0)
        return CAUSE(TORCH_VERSION);
    return no_cuda | CAUSE(TORCH_VERSION) | CAUSE(CUDA_VERSION);
}

static void infer_from_torch_library(WySymptom *symptom, const char *library,
                                     const WyErrorMatch *match)
{
    bool imported = wy_paste_has(match->traceback, "[/\\\\]torch[/\\\\]\\w");
    const char *torch = match->stack->torch;
    /* libtorch_cpu came with torch 1.5. */
    if (strstr(library, "_cpu") && (!torch || wy_version_compare(torch, "1.5") < 0))
        symptom->causes = CAUSE(TORCH_VERSION) | (torch ? 0 : CAUSE(TORCH_NOT_IMPORTED));
    else if (imported)
        symptom->causes = CAUSE(TORCH_VERSION) | CAUSE(LIBRARY_PATH) | CAUSE(NOT_THE_WHEEL);
    else
        symptom->causes = CAUSE(TORCH_NOT_IMPORTED);
    /* People meet this one while they try the bare module, in search of another error. */
    symptom->severity = WY_SEVERITY_WARNING;
}

void wy_infer_from_library(WySymptom *symptom, const WyErrorMatch *match)
{
    const char *library = wy_hit_group(match->hit, 1), *cuda = match->stack->cuda;
    WyLibraryKind kind = wy_library_kind(library);
    WyCause without_cuda = wy_cause_of_absent_library(library, cuda);
    g_autofree char *torch = wy_stack_describe_torch(match->stack);
    g_autofree char *major = wy_cuda_library_major(library);
    wy_setf(&symptom->meaning, "the loader does not find %s", library);
    symptom->causes = CAUSE(LIBRARY_PATH) | CAUSE(NOT_THE_WHEEL);

    if (wy_infer_from_importer(symptom, match)) {
        if (kind == WY_LIBRARY_NVIDIA)
            symptom->causes |= CAUSE(NVIDIA_LIBRARIES) | CAUSE(LIBRARY_PATH);
    } else if (without_cuda == WY_CAUSE_CPU_TORCH || without_cuda == WY_CAUSE_ROCM_TORCH) {
        wy_setf(&symptom->meaning, "%s is CUDA's, and %s has no CUDA", library, torch);
        symptom->causes = WY_CAUSES(without_cuda);
    } else if (kind == WY_LIBRARY_NVIDIA) {
        if (major)
            wy_setf(&symptom->meaning, "%s, which belongs to CUDA %s", symptom->meaning, major);
        symptom->causes = causes_of_nvidia_library(library, match->stack);
    } else if (kind == WY_LIBRARY_TORCH_CUDA) {
        symptom->causes = causes_of_torch_cuda_library(library, match->stack);
    } else if (kind == WY_LIBRARY_TORCH) {
        infer_from_torch_library(symptom, library, match);
    } else if (kind == WY_LIBRARY_TORCH_ROCM) {
        wy_setf(&symptom->meaning, "%s comes only with a ROCm build of torch", library);
        symptom->causes = CAUSE(CUDA_VERSION) | CAUSE(TORCH_NOT_IMPORTED);
    } else if (kind == WY_LIBRARY_DRIVER) {
        wy_setf(&symptom->meaning, "%s, which comes with NVIDIA's driver", symptom->meaning);
        symptom->causes =
            wy_cuda_is_rocm(cuda) ? CAUSE(ROCM_TORCH) : symptom->causes | CAUSE(DRIVER);
    } else if (kind == WY_LIBRARY_PYTHON) {
        symptom->causes |= CAUSE(WHEEL_TAG);
    } else if (kind == WY_LIBRARY_DESKTOP) {
        wy_setf(&symptom->mend, "Install the system's package that holds %s.", library);
        symptom->causes = CAUSE(NOT_THE_WHEEL);
    }
}

/* The stack. */

void wy_infer_from_stack(WySymptom *symptom, const WyStack *stack)
{
    if (wy_stack_is_prerelease(stack) && symptom->causes & CAUSE(TORCH_VERSION))
        symptom->causes = (symptom->causes & ~CAUSE(TORCH_VERSION)) | CAUSE(TORCH_PRERELEASE);

    WyCauses ruled_out = 0;
    if (stack->torch && wy_stack_is_official(stack))
        ruled_out |= CAUSE(TORCH_PRERELEASE);
    if (stack->cuda && !wy_equal(stack->cuda, "cpu"))
        ruled_out |= CAUSE(CPU_TORCH);
    if (stack->cuda && !wy_cuda_is_rocm(stack->cuda))
        ruled_out |= CAUSE(ROCM_TORCH);
    if (stack->cuda && !wy_cuda_is_version(stack->cuda))
        ruled_out |= CAUSE(CUDA_VERSION);
    if (wy_equal(stack->os, "windows"))
        ruled_out |= CAUSE(STRING_ABI) | CAUSE(GLIBC) | CAUSE(LIBSTDCXX);
    if (symptom->causes & ~ruled_out)
        symptom->causes &= ~ruled_out;
}

/* What the binary was built for. */

/* torchvision 0.20 goes with torch 2.5, and 0.14 with 1.13; torchaudio 0.13 does too. */
static char *torch_of_companion(const char *module, const char *text)
{
    WyVersion version;
    if (!wy_version_parse(text, &version))
        return NULL;
    int minor = (int)MIN(version.release[1], 1000);
    if (wy_equal(module, "torchvision"))
        return minor >= 15 ? g_strdup_printf("2.%d", minor - 15)
                           : g_strdup_printf("1.%d", minor - 1);
    /* From 2.11 on, torchaudio is not tied to one version of torch. */
    return minor > 10 && version.release[0]
               ? NULL
               : g_strdup_printf("%d.%d", version.release[0] ? 2 : 1, minor);
}

/* A version whose label may name a torch and a CUDA: 2.8.3+cu126torch2.5 or 2.1+pt21cu121. */
static char *labelled_version(const char *text, const char *module)
{
    g_autoptr(GPtrArray) hits = wy_paste_find(
        text,
        "(?<![\\w-])([A-Za-z][\\w-]{0,60}?)(?:-|==|:? {1,80})(\\d[\\w.]{0,30}\\+[\\w.]{1,80})");
    g_autofree char *project = wy_module_project(module);
    g_autoptr(GPtrArray) versions = wy_strings_new();
    WY_EACH (const WyHit, hit, hits) {
        g_autofree char *name = wy_project_normalise(wy_hit_group(hit, 1));
        if (wy_equal(name, project))
            wy_strings_add_once(versions, wy_hit_group(hit, 2));
    }
    return versions->len == 1 ? g_strdup(versions->pdata[0]) : NULL;
}

static WyStack *built_for(const char *text, const char *module)
{
    WyStack *build = wy_stack_new();
    g_autofree char *version = NULL;
    if (wy_equal(module, "xformers")) {
        version = wy_paste_first(text, "PyTorch (\\S{1,60}) with CUDA \\w{1,6}\\s{1,9}\\(you\\s");
        build->torch = wy_version_prefix(version, 3);
    } else if (wy_equal(module, "torchvision") || wy_equal(module, "torchaudio")) {
        version = wy_paste_version_of(text, module);
        build->torch = torch_of_companion(module, version);
    } else if ((version = labelled_version(text, module))) {
        g_autoptr(GPtrArray) parts =
            wy_captures("\\+(?!.*higher).*(?|torch([12])\\.(\\d+)|pt([12])(\\d+))", version);
        build->torch = parts ? g_strjoin(".", parts->pdata[1], parts->pdata[2], NULL) : NULL;
    }
    /* As a major version, which is all that has to agree. */
    build->cuda = version ? wy_capture("\\+.*cu(1\\d)", version) : NULL;
    return build;
}

void wy_infer_from_build(WySymptom *symptom, const WyErrorMatch *match)
{
    const WyStack *stack = match->stack;
    if (!symptom->module || wy_causes_decide(symptom->causes))
        return;

    g_autoptr(WyStack) build = built_for(match->text, symptom->module);
    g_autofree char *wanted = NULL;
    WyCauses found = 0;
    if (stack->cuda && !wy_cuda_is_version(stack->cuda) &&
        (build->cuda || wy_module_needs_cuda(symptom->module))) {
        found = wy_cuda_is_rocm(stack->cuda) ? CAUSE(ROCM_TORCH) : CAUSE(CPU_TORCH);
        wy_set(&wanted, "CUDA");
    } else if (stack->torch && build->torch &&
               (!wy_version_same_prefix(stack->torch, build->torch, 2) ||
                wy_stack_is_prerelease(stack))) {
        found = wy_stack_is_prerelease(stack) ? CAUSE(TORCH_PRERELEASE) : CAUSE(TORCH_VERSION);
        wy_setf(&wanted, "torch %s", build->torch);
    } else if (stack->cuda && build->cuda && !wy_version_same_prefix(stack->cuda, build->cuda, 1)) {
        found = CAUSE(CUDA_VERSION);
        wy_setf(&wanted, "CUDA %s", build->cuda);
    }
    if (!(symptom->causes & found))
        return;

    g_autofree char *torch = wy_stack_describe_torch(stack);
    symptom->causes = found;
    wy_setf(&symptom->meaning, "%s; this %s is built for %s, and the stack has %s",
            symptom->meaning, symptom->module, wanted, torch);
}
