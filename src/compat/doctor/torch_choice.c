/* Which build of torch to advise. */
#include "inference.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>

#define BEYOND INT64_C(10000000) /* any distance */

static int64_t number_of(const char *text)
{
    WyVersion version;
    if (!text || !wy_version_parse(text, &version))
        return BEYOND / 4; /* to which the newest is nearest */
    return MIN(version.release[0], 99) * 10000 + MIN(version.release[1], 99) * 100 +
           MIN(version.release[2], 99);
}

/* Of two that are equally far, the newer is nearer. */
static int64_t distance(const char *from, const char *to)
{
    int64_t step = number_of(to) - number_of(from);
    return 2 * llabs(step) + (step < 0);
}

static bool suits(const WyBuildConfig *config, const WyStack *stack)
{
    const char *platform = wy_stack_platform(stack);
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    if (!wy_cuda_is_version(config->cuda) || !wy_equal(config->os, platform ? platform : "linux") ||
        (python && !wy_equal(config->python, python)))
        return false;
    const char *driver = wy_cuda_driver_for_runtime(config->cuda, wy_equal(stack->os, "windows"));
    return !stack->driver || wy_version_compare(stack->driver, driver) >= 0;
}

WyBuildConfig *wy_torch_choose(const WyStack *stack, const char *torch, const char *cuda,
                               const char *usual_cuda)
{
    g_autofree char *own = stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL;
    g_autoptr(GPtrArray) configs = wy_torch_build_configs();
    const WyBuildConfig *best = NULL;
    int64_t least = INT64_MAX;
    WY_EACH (const WyBuildConfig, config, configs) {
        int64_t by_torch = distance(own, config->torch),
                by_cuda = distance(usual_cuda, config->cuda);
        int64_t far = own ? by_torch * BEYOND + by_cuda : by_cuda * BEYOND + by_torch;
        if (far < least && suits(config, stack) && wy_specifier_admits(torch, config->torch) &&
            wy_specifier_admits(cuda, config->cuda) &&
            wy_torch_was_shipped(config, NULL) == WY_SHIPPED) {
            best = config;
            least = far;
        }
    }
    return best ? wy_record_copy(&wy_build_config_type, best) : NULL;
}

char *wy_torch_cuda_majors(const WyStack *stack)
{
    g_autofree char *torch = stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL;
    if (!torch || stack->foreign)
        return NULL;
    g_autoptr(GPtrArray) configs = wy_torch_build_configs();
    g_autoptr(GPtrArray) majors = wy_strings_new();
    WY_EACH (const WyBuildConfig, config, configs)
        if (wy_equal(config->torch, torch) && wy_cuda_is_version(config->cuda))
            g_ptr_array_add(majors, wy_version_prefix(config->cuda, 1));
    wy_strings_sort(majors);
    return majors->len ? wy_strings_join(majors, " ") : NULL;
}
