#include "wheelyard/compat/stack/stack.h"

#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define MAX_GPUS 16

static const WyField wy_gpu_fields[] = {WY_FIELD(WyGpu, name), WY_FIELD(WyGpu, capability), {0}};
WY_DEFINE_RECORD(WyGpu, wy_gpu);

static const WyField wy_package_fields[] = {
    WY_FIELD(WyPackage, name),
    WY_FIELD(WyPackage, version),
    WY_FIELD(WyPackage, requires),
    WY_FIELD(WyPackage, libraries),
    {0},
};
WY_DEFINE_RECORD(WyPackage, wy_package);

static const WyField wy_stack_fields[] = {
    WY_FIELD(WyStack, torch),
    WY_FIELD(WyStack, cuda),
    WY_FIELD(WyStack, profile),
    WY_FIELD(WyStack, foreign),
    WY_FIELD(WyStack, python),
    WY_FIELD(WyStack, os),
    WY_FIELD(WyStack, arch),
    WY_FIELD(WyStack, glibc),
    WY_FIELD(WyStack, libstdcxx),
    WY_FIELD(WyStack, driver),
    WY_RECORDS(WyStack, gpus, wy_gpu_type),
    WY_FIELD(WyStack, probed),
    WY_FIELD(WyStack, libraries),
    WY_RECORDS(WyStack, packages, wy_package_type),
    WY_FIELD(WyStack, toolkit),
    WY_FIELD(WyStack, driver_cuda),
    WY_FIELD(WyStack, notes),
    {0},
};
WY_DEFINE_RECORD(WyStack, wy_stack);

const char *const wy_stack_parts[] = {"torch",     "cuda",   "python", "os",      "glibc",
                                      "libstdcxx", "driver", "gpu",    "profile", NULL};

char *wy_stack_build_of_label(const char *label)
{
    g_autofree char *lower = g_ascii_strdown(label, -1);
    g_autofree char *cuda = wy_capture("^(cpu|cu\\d{2,3})(?![\\da-z])", lower);
    return cuda ? wy_parse_cuda(cuda, NULL) : wy_capture("^(rocm[\\d.]*\\d|rocm|xpu)", lower);
}

static bool set_torch(WyStack *stack, const char *text, GError **error)
{
    g_autofree char *public = wy_version_public(text);
    char *torch = wy_parse_torch(public, error);
    if (!torch)
        return false;
    wy_take(&stack->torch, torch);
    const char *label = strchr(text, '+');
    char *build = label ? wy_stack_build_of_label(label + 1) : NULL;
    if (build)
        wy_take(&stack->cuda, build);
    stack->foreign = label && (!build || strstr(label, "cxx11"));
    return true;
}

static bool set_cuda(WyStack *stack, const char *text, GError **error)
{
    g_autofree char *cuda = wy_stack_build_of_label(text);
    if (!cuda && !(cuda = wy_parse_cuda(text, error)))
        return false;
    if (stack->cuda && !wy_equal(stack->cuda, cuda))
        return wy_fail(error, WY_ERROR_INPUT,
                       "torch's label says %s, but cuda says %s; cuda is torch's build, not the "
                       "toolkit's or the driver's",
                       stack->cuda, cuda);
    wy_set(&stack->cuda, cuda);
    return true;
}

static bool set_os(WyStack *stack, const char *text, GError **error)
{
    if (wy_matches("(?i)^(mac|darwin|osx)", text)) {
        wy_set(&stack->os, "macos");
        return true;
    }
    g_autofree char *os = wy_parse_os(text, error);
    if (!os)
        return false;
    wy_set(&stack->os, wy_equal(os, "windows") ? "windows" : "linux");
    wy_set(&stack->arch, wy_equal(os, "linux-aarch64") ? "aarch64" : "x86_64");
    return true;
}

/* Commas and spaces may be within one name, as in "A100 80" or "A100, 40960 MiB". */
static GPtrArray *split_gpus(const char *text)
{
    g_autoptr(GPtrArray) words = wy_strings_split(text, ";\n, \t");
    g_autofree char *arch = words->len ? wy_parse_gpu_arch(words->pdata[0], NULL) : NULL;
    g_autoptr(GPtrArray) names = arch ? g_ptr_array_ref(words) : wy_strings_split(text, ";\n,");
    WY_EACH (const char, name, names) {
        g_autofree char *capability = wy_gpu_capability(name);
        if (!capability)
            return wy_strings_split(text, ";\n");
    }
    return names->len ? g_steal_pointer(&names) : wy_strings_of(text);
}

static bool set_gpus(WyStack *stack, const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = split_gpus(text);
    WY_EACH (const char, name, names) {
        g_autofree char *capability = wy_gpu_capability(name);
        if (!capability)
            return wy_fail(error, WY_ERROR_INPUT,
                           "cannot tell which GPU \"%s\" is; give its compute capability, as "
                           "printed by nvidia-smi --query-gpu=compute_cap --format=csv",
                           name);
        wy_stack_add_gpu(stack, name, capability);
    }
    return true;
}

/* With its patch number, if the text has one. */
static char *parse_python(const char *text, GError **error)
{
    g_autofree char *minor = wy_parse_python(text, error);
    g_autofree char *patch = wy_capture("3\\.\\d+(\\.\\d{1,3})", text);
    return minor && patch ? wy_substitute("^[\\d.]+\\K", minor, patch) : g_steal_pointer(&minor);
}

static char *parse_dotted(const char *pattern, const char *text, const char *what, GError **error)
{
    char *version = wy_capture(pattern, text);
    if (!version)
        wy_error_set(error, WY_ERROR_INPUT, "\"%s\" is not %s", text, what);
    return version;
}

static bool set_parsed(char **field, char *value)
{
    wy_take(field, value);
    return value;
}

bool wy_stack_set(WyStack *stack, const char *part, const char *text, GError **error)
{
    g_autofree char *value = g_strstrip(g_strdup(text));
    if (wy_equal(part, "torch"))
        return set_torch(stack, value, error);
    if (wy_equal(part, "cuda"))
        return set_cuda(stack, value, error);
    if (wy_equal(part, "os"))
        return set_os(stack, value, error);
    if (wy_equal(part, "gpu"))
        return set_gpus(stack, value, error);
    if (wy_equal(part, "python"))
        return set_parsed(&stack->python, parse_python(value, error));
    if (wy_equal(part, "glibc"))
        return set_parsed(&stack->glibc, wy_parse_glibc(value, error));
    if (wy_equal(part, "libstdcxx"))
        return set_parsed(&stack->libstdcxx,
                          parse_dotted("^(?i:GLIBCXX[_ ])?(3\\.4\\.\\d{1,3})$", value,
                                       "a GLIBCXX version, such as 3.4.30", error));
    if (wy_equal(part, "driver"))
        return set_parsed(&stack->driver,
                          parse_dotted("^[Rr]?(\\d{3,4}(?:\\.\\d{1,3}){0,2})$", value,
                                       "a driver version, such as 550.54.14", error));
    g_assert(wy_equal(part, "profile"));
    return set_parsed(&stack->profile, g_strdup(value));
}

void wy_stack_add_gpu(WyStack *stack, const char *name, const char *capability)
{
    WY_EACH (const WyGpu, known, stack->gpus)
        if (wy_equal(known->name, name) || known_index + 1 == MAX_GPUS)
            return;
    WyGpu *gpu = wy_gpu_new();
    gpu->name = g_strdup(name);
    gpu->capability = capability ? g_strdup(capability) : wy_gpu_capability(name);
    g_ptr_array_add(stack->gpus, gpu);
}

bool wy_stack_is_empty(const WyStack *stack)
{
    for (const WyField *field = wy_stack_fields; field->name; field++)
        if (field->kind == WY_FIELD_STRING && WY_FIELD_IN(char *, stack, field))
            return false;
    return stack->gpus->len == 0;
}

void wy_stack_overlay(WyStack *stack, const WyStack *more)
{
    if (more->torch || more->cuda || more->foreign)
        wy_set(&stack->profile, NULL);
    if (more->driver)
        wy_set(&stack->driver_cuda, NULL);
    /* conda's torch stays conda's when only its build is added. */
    if (more->torch || more->foreign)
        stack->foreign = more->foreign;
    for (const WyField *field = wy_stack_fields; field->name; field++)
        if (field->kind == WY_FIELD_STRING && WY_FIELD_IN(char *, more, field))
            wy_set(&WY_FIELD_IN(char *, stack, field), WY_FIELD_IN(char *, more, field));
    if (more->gpus->len)
        g_ptr_array_set_size(stack->gpus, 0);
    WY_EACH (const WyGpu, gpu, more->gpus)
        wy_stack_add_gpu(stack, gpu->name, gpu->capability);
    stack->probed |= more->probed;
    wy_strings_extend(stack->libraries, more->libraries);
    WY_EACH (const WyPackage, package, more->packages)
        g_ptr_array_add(stack->packages, wy_record_copy(&wy_package_type, package));
    wy_strings_extend(stack->notes, more->notes);
}

const char *wy_stack_likely_cuda(const WyStack *stack, const char *os, GPtrArray *notes)
{
    if (!stack->torch || stack->cuda || !wy_stack_is_official(stack))
        return stack->cuda;
    const char *platform = stack->os ? wy_stack_platform(stack) : os;
    const char *cuda = wy_torch_pypi_cuda(stack->torch, platform);
    g_autofree char *cuda_tag = wy_cuda_tag(cuda);
    if (cuda_tag)
        wy_strings_addf(notes, "torch's build was not given, so PyPI's for %s is assumed: %s",
                        platform, cuda_tag);
    return cuda;
}

void wy_stack_assume_pypi(WyStack *stack, const char *os)
{
    wy_set(&stack->cuda, wy_stack_likely_cuda(stack, os, stack->notes));
}

WyStack *wy_stack_of_build_config(const WyBuildConfig *config)
{
    WyStack *stack = wy_stack_new();
    stack->torch = g_strdup(config->torch);
    stack->cuda = g_strdup(config->cuda);
    stack->python = g_strdup(config->python);
    set_os(stack, config->os, NULL);
    return stack;
}

const char *wy_stack_platform(const WyStack *stack)
{
    bool is_arm = wy_equal(stack->os, "linux") && wy_equal(stack->arch, "aarch64");
    return is_arm ? "linux-aarch64" : stack->os;
}

bool wy_stack_is_prerelease(const WyStack *stack)
{
    WyVersion version;
    if (!wy_version_parse(stack->torch, &version))
        return stack->foreign; /* a container that was named without its torch */
    return version.pre_kind || version.dev >= 0;
}

bool wy_stack_is_official(const WyStack *stack)
{
    return !stack->foreign && !wy_stack_is_prerelease(stack);
}

bool wy_pin_admits(const char *pin, const WyStack *stack)
{
    g_autofree char *cuda_tag = wy_cuda_tag(stack->cuda);
    g_autofree char *labelled = g_strjoin("+", stack->torch, cuda_tag, NULL);
    return !stack->torch || wy_specifier_admits(pin, labelled);
}

char *wy_stack_describe_torch(const WyStack *stack)
{
    g_autofree char *cuda_tag = wy_cuda_tag(stack->cuda);
    if (!stack->torch)
        return cuda_tag ? g_strdup_printf("a %s torch", cuda_tag) : g_strdup("torch");
    return g_strconcat("torch ", stack->torch, cuda_tag ? "+" : NULL, cuda_tag, NULL);
}

json_t *wy_stack_report(const WyStack *stack)
{
    json_t *json = wy_record_to_json(&wy_stack_type, stack);
    g_autofree char *cuda_tag = wy_cuda_tag(stack->cuda);
    const WyGpu *gpu = wy_list_at(stack->gpus, 0);
    json_object_set_new(json, "accelerator", wy_json_string(cuda_tag));
    json_object_set_new(json, "gpu", wy_json_string(gpu ? gpu->name : NULL));
    json_object_del(json, "probed");
    json_object_del(json, "libraries");
    json_object_del(json, "packages");
    return json;
}

char *wy_stack_describe(const WyStack *stack)
{
    g_autoptr(GPtrArray) parts = wy_strings_new();
    if (stack->torch || stack->cuda)
        g_ptr_array_add(parts, wy_stack_describe_torch(stack));
    if (stack->python)
        wy_strings_addf(parts, "Python %s", stack->python);
    if (stack->os)
        g_ptr_array_add(parts, g_strjoin(" ", stack->os, stack->arch, NULL));
    if (stack->glibc)
        wy_strings_addf(parts, "glibc %s", stack->glibc);
    if (stack->libstdcxx)
        wy_strings_addf(parts, "GLIBCXX %s", stack->libstdcxx);
    if (stack->driver)
        wy_strings_addf(parts, "driver %s", stack->driver);
    WY_EACH (const WyGpu, gpu, stack->gpus)
        if (gpu->capability && !wy_equal(gpu->name, gpu->capability))
            wy_strings_addf(parts, "%s (%s)", gpu->name, gpu->capability);
        else
            wy_strings_addf(parts, "GPU %s", gpu->name);
    if (stack->toolkit)
        wy_strings_addf(parts, "nvcc %s (not torch's build)", stack->toolkit);
    if (stack->driver_cuda)
        wy_strings_addf(parts, "driver supports CUDA up to %s", stack->driver_cuda);
    return parts->len ? wy_strings_join(parts, ", ") : g_strdup("nothing");
}
