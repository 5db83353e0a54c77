/*
 * What is kept of a stack that has no wheel. miss_counter.c counts them.
 */
#include "wheelyard/server/web/misses.h"

#include "wheelyard/server/db/overview.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_miss_fields[] = {
    WY_FIELD(WyMiss, project), WY_FIELD(WyMiss, torch),
    WY_FIELD(WyMiss, cuda),    WY_FIELD(WyMiss, python),
    WY_FIELD(WyMiss, os),      WY_FIELD(WyMiss, gpu),
    WY_FIELD(WyMiss, driver),  WY_FIELD(WyMiss, glibc),
    WY_FIELD(WyMiss, version), WY_FIELD(WyMiss, variant),
    WY_FIELD(WyMiss, count),   WY_FIELD(WyMiss, asked_at),
    WY_FIELD(WyMiss, line),    WY_FIELD(WyMiss, advice),
    WY_FIELD(WyMiss, notes),   {0},
};
WY_DEFINE_RECORD(WyMiss, wy_miss);

static char *part_of(const char *pattern, const char *text)
{
    return text ? wy_capture(pattern, text) : NULL;
}

/* Every nightly of a version counts as one. */
static char *torch_of(const WyStack *stack)
{
    g_autofree char *release = part_of("^(\\d\\d?\\.\\d\\d?\\.\\d\\d?)(?!\\d)", stack->torch);
    return release ? g_strconcat(release, wy_stack_is_prerelease(stack) ? ".dev0" : "", NULL)
                   : NULL;
}

WyStack *wy_miss_stack(const WyMiss *miss)
{
    WyStack *stack = wy_stack_new();
    stack->torch = g_strdup(miss->torch);
    stack->cuda = g_strdup(miss->cuda);
    stack->python = g_strdup(miss->python);
    stack->driver = g_strdup(miss->driver);
    stack->glibc = g_strdup(miss->glibc);
    wy_stack_set(stack, "os", miss->os, NULL);
    if (miss->gpu)
        wy_stack_add_gpu(stack, miss->gpu, miss->gpu);
    return stack;
}

static bool is_first(const WyListedWheel *listed, void *found)
{
    return !*(bool *)found;
}

static void note_found(const WyMatch *match, const WyListedWheel *wheels, void *found)
{
    *(bool *)found = true;
}

static bool has_wheel(const WyMiss *miss, WyStore *store, WyProfileSet *profile_set)
{
    const WyCatalog catalog = wy_store_catalog(store);
    g_autoptr(WyStack) stack = wy_miss_stack(miss);
    bool found = false;
    wy_which_visit(&catalog, profile_set, miss->project, stack,
                   &(WyFitVisitor){is_first, note_found, &found});
    return found;
}

static void add_details(WyMiss *miss, WyStore *store, const WyQuery *query, const WyStack *stack)
{
    const WyGpu *gpu = wy_list_at(stack->gpus, 0);
    g_autoptr(GPtrArray) variants = wy_store_published_variants(store, miss->project);
    miss->gpu = part_of("^(\\d\\d?\\.\\d)\\z", gpu ? gpu->capability : NULL);
    miss->driver = part_of("^(\\d{3,4}(\\.\\d{1,3}){0,2})\\z", stack->driver);
    miss->glibc = part_of("^(2\\.\\d\\d?)\\z", stack->glibc);
    miss->version = part_of("^(([<>=!~.,* \\d]|(?<=\\d\\.)post){1,32})\\z", query->version);
    if (query->variant && wy_strings_has(variants, query->variant))
        miss->variant = g_strdup(query->variant);
}

WyMiss *wy_miss_describe(WyStore *store, WyProfileSet *profile_set, const WyQuery *query,
                         const WyStack *stack)
{
    g_autofree char *project = wy_project_normalise(query->project);
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    g_autoptr(WyMiss) miss = wy_miss_new();
    miss->project = part_of("^([a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?)\\z", project);
    miss->torch = torch_of(stack);
    miss->cuda = part_of("^(cpu|xpu|(rocm)?\\d\\d?\\.\\d\\d?)\\z", stack->cuda);
    miss->python = part_of("^(3\\.\\d\\d?t?)\\z", python);
    miss->os = part_of("^(linux|linux-aarch64|windows|macos)\\z", wy_stack_platform(stack));
    if (!miss->project || !miss->torch || !miss->cuda || !miss->python || !miss->os)
        return NULL;
    if (has_wheel(miss, store, profile_set))
        add_details(miss, store, query, stack);
    return g_steal_pointer(&miss);
}
