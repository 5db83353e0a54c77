#include "wheelyard/compat/doctor/torch_change.h"

#include "../facts.h"
#include "../inference.h"
#include "fixes.h"
#include "wheelyard/compat/stack/marker.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static const WyField wy_pin_fields[] = {
    WY_FIELD(WyPin, project), WY_FIELD(WyPin, version), WY_FIELD(WyPin, specifier), {0}};
WY_DEFINE_RECORD(WyPin, wy_pin);

static WyStack *stack_with(const WyStack *stack, const char *torch, const char *cuda)
{
    WyStack *changed = wy_record_copy(&wy_stack_type, stack);
    wy_set(&changed->torch, torch);
    wy_set(&changed->cuda, cuda);
    wy_set(&changed->profile, NULL);
    changed->foreign = false;
    return changed;
}

static WyBuildConfig *config_of(const WyStack *stack)
{
    WyBuildConfig *config = wy_build_config_new();
    config->torch = g_strdup(stack->torch);
    config->cuda = g_strdup(stack->cuda);
    config->python = wy_python_minor(stack->python);
    config->os = g_strdup(wy_stack_platform(stack));
    return config;
}

static char *build_after(const WyStack *stack, const char *torch)
{
    const char *platform = wy_stack_platform(stack);
    const char *on_pypi = wy_torch_pypi_cuda(torch, platform);
    if (!stack->torch || wy_equal(stack->cuda, wy_torch_pypi_cuda(stack->torch, platform)))
        return g_strdup(on_pypi ? on_pypi : stack->cuda);
    if (!wy_cuda_is_version(stack->cuda))
        return g_strdup(stack->cuda);
    g_autofree char *exactly = g_strconcat("==", torch, NULL);
    g_autoptr(WyBuildConfig) nearest = wy_torch_choose(stack, exactly, "", stack->cuda);
    return g_strdup(nearest ? nearest->cuda : stack->cuda);
}

WyStack *wy_torch_change_to(const WyStack *stack, const char *version, GError **error)
{
    g_autoptr(WyStack) typed = wy_stack_new();
    if (!wy_stack_set(typed, "torch", version, error))
        return NULL;
    g_autofree char *cuda = typed->cuda ? g_strdup(typed->cuda) : build_after(stack, typed->torch);
    g_autoptr(WyStack) changed = stack_with(stack, typed->torch, cuda);

    /* The tables hold neither nightlies nor the builds for other devices. */
    g_autoptr(WyBuildConfig) config = config_of(changed);
    bool is_listed = wy_stack_is_official(changed) && !wy_equal(stack->os, "macos") &&
                     (wy_cuda_is_version(cuda) || wy_equal(cuda, "cpu"));
    g_autofree char *why = NULL;
    if (is_listed && wy_torch_was_shipped(config, &why) == WY_NEVER_SHIPPED)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s", why);
    if (why)
        wy_strings_add(changed->notes, why);
    return g_steal_pointer(&changed);
}

static const WyExtension *lacking_cuda(const WyEnvironmentCheck *check, const WyStack *stack)
{
    WY_EACH (const WyExtension, extension, check->extensions)
        if (extension->cause == WY_CAUSE_CPU_TORCH && stack->gpus->len > 0)
            return extension;
    return NULL;
}

WyStack *wy_torch_change_needed(const WyEnvironmentCheck *check, const WyStack *stack)
{
    const WyExtension *extension = lacking_cuda(check, stack);
    WyCause cause = extension ? extension->cause : check->torch_cause;
    if (!cause || cause == WY_CAUSE_NOT_THE_WHEEL)
        return NULL;

    g_autoptr(GHashTable) given = wy_map_new();
    wy_map_set(given, "cause", wy_cause_names[cause]);
    if (extension)
        wy_extension_add_facts(extension, given);
    g_autoptr(WyDiagnosis) diagnosis = wy_diagnosis_new();
    wy_stack_overlay(&diagnosis->stack, stack);
    g_autoptr(WyFacts) machine = wy_facts_new(diagnosis);
    g_autoptr(WyFacts) facts = wy_facts_with(machine, given);
    const char *torch = wy_facts_get(facts, "new_torch");
    return torch ? stack_with(stack, torch, wy_facts_get(facts, "new_cuda")) : NULL;
}

/* PyTorch's index also has the build that is on PyPI, with a label. */
static bool is_installed_with_label(const WyStack *stack)
{
    WY_EACH (const WyPackage, package, stack->packages)
        if (stack->profile && wy_equal(package->name, "torch"))
            return strchr(package->version, '+');
    return false;
}

/* To an installer, 2.13.0+cpu meets ==2.13.0, and does not meet ===2.13.0. */
char *wy_torch_requirement(const WyStack *stack, char **index)
{
    g_autoptr(WyBuildConfig) config = config_of(stack);
    if (!stack->cuda || wy_equal(stack->os, "macos") ||
        (wy_torch_is_on_pypi(config) && !is_installed_with_label(stack)))
        return g_strconcat("torch===", stack->torch, NULL);
    g_autofree char *tag = wy_cuda_tag(stack->cuda);
    wy_take(index, wy_torch_index_url(stack->cuda));
    return g_strdup_printf("torch==%s+%s", stack->torch, tag);
}

GPtrArray *wy_pins_on(const WyStack *stack, const char *project)
{
    GPtrArray *pins = wy_record_list(&wy_pin_type);
    WY_EACH (const WyPackage, package, stack->packages)
        WY_EACH (const char, text, package->requires) {
            g_autoptr(WyRequirement) needed = wy_requirement_parse(text);
            if (!needed || !wy_equal(needed->name, project) || !*needed->specifier ||
                (needed->marker && wy_marker_holds(needed->marker, stack, WY_NO) != WY_YES))
                continue;
            WyPin *pin = wy_pin_new();
            *pin = (WyPin){g_strdup(package->name), g_strdup(package->version),
                           g_strdup(needed->specifier)};
            g_ptr_array_add(pins, pin);
        }
    return pins;
}

GPtrArray *wy_pins_against_torch(const WyStack *stack)
{
    GPtrArray *pins = wy_pins_on(stack, "torch");
    for (guint i = pins->len; i-- > 0;)
        if (wy_pin_admits(((WyPin *)pins->pdata[i])->specifier, stack))
            g_ptr_array_remove_index(pins, i);
    return pins;
}
