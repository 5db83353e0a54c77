#include "dependencies.h"

#include "wheelyard/base/version.h"

static bool suits(const WyWheel *wheel, const WyRequirement *requirement, const WyTarget *target)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(wheel->filename, NULL);
    g_autoptr(WyStack) stack = wy_stack_of_target(target);
    return !wheel->yanked && wy_specifier_admits(requirement->specifier, name->version) &&
           wy_reach_name_admits(wheel->filename, target->python) &&
           wy_tag_admits_platform(name->platform, stack);
}

/* The highest version and, of its wheels, the last to be built. */
static WyWheel *best_wheel(WyStore *store, const WyRequirement *requirement, const WyTarget *target)
{
    g_autofree char *channel = wy_target_channel(target);
    g_autoptr(GPtrArray) wheels = wy_store_channel_wheels(store, channel, requirement->name);
    const WyWheel *best = NULL;
    WY_EACH (const WyWheel, wheel, wheels)
        if (suits(wheel, requirement, target) &&
            (!best || wy_version_compare(wheel->version, best->version) >= 0))
            best = wheel;
    return wy_record_copy(&wy_wheel_type, best);
}

void wy_dependencies_add(WyStore *store, WyOrder *order, const GPtrArray *requirements)
{
    g_autoptr(GPtrArray) wanted = wy_strings_new();
    g_autoptr(GPtrArray) settled = wy_strings_of(order->project, "torch");
    wy_strings_extend(wanted, requirements);
    WY_EACH (const char, text, wanted) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (!requirement || wy_strings_has(settled, requirement->name) ||
            settled->len > WY_MAX_FARM_DEPENDENCIES)
            continue;
        g_autoptr(WyWheel) wheel = best_wheel(store, requirement, &order->target);
        g_autoptr(WyManifest) outline = wheel ? wy_store_outline(store, wheel->id) : NULL;
        if (!outline)
            continue;
        g_autofree char *input = g_strconcat(WY_BLOB_FARM_WHEEL, wheel->filename, NULL);
        wy_map_set(order->inputs, input, wheel->sha256);
        wy_strings_add(settled, requirement->name);
        wy_strings_extend(wanted, outline->requires);
    }
}
