/* When no wheel fits: why the nearest fail, the smallest change that helps, and what to build. */
#include "candidate.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define CONSIDERED 24 /* of each kind of near wheel, from the newest */
#define REJECTED_SHOWN 6
#define FIXES_TRIED 8
#define UNFIXABLE 1000

/* The parts that a user can change, and how much trouble each is. */
static const struct {
    const char *part;
    size_t offset;
    int cost;
    const char *advice;
} parts[] = {
    {"driver", offsetof(WyStack, driver), 2, "update the NVIDIA driver to"},
    {"cuda", offsetof(WyStack, cuda), 3, "use the build of torch for CUDA"},
    {"torch", offsetof(WyStack, torch), 4, "use torch"},
    {"libstdcxx", offsetof(WyStack, libstdcxx), 5, "update libstdc++ to GLIBCXX"},
    {"python", offsetof(WyStack, python), 6, "use Python"},
    {"glibc", offsetof(WyStack, glibc), 9, "use a system or container with glibc"},
};

static char **part_in(const WyStack *stack, size_t index)
{
    return (char **)((char *)stack + parts[index].offset);
}

static bool is_blocked_by(const WyCandidate *candidate, const char *part)
{
    WY_EACH (const WyFinding, obstacle, candidate->obstacles)
        if (wy_equal(obstacle->part, part))
            return true;
    return false;
}

static int distance(const WyCandidate *candidate)
{
    int total = UNFIXABLE * (is_blocked_by(candidate, NULL) + is_blocked_by(candidate, "gpu") +
                             2 * is_blocked_by(candidate, "os"));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        total += is_blocked_by(candidate, parts[i].part) ? parts[i].cost : 0;
    return total;
}

static long torch_gap(const char *a, const char *b)
{
    WyVersion x, y;
    if (!wy_version_parse(a, &x) || !wy_version_parse(b, &y))
        return 0;
    long gap = 0;
    for (int i = 0; i < 3; i++)
        gap = gap * 100 + (long)CLAMP(x.release[i] - y.release[i], -99, 99);
    return gap < 0 ? 1 - 2 * gap : 2 * gap; /* of two that are as far, the newer */
}

/* The torch that the wheel was built for or is pinned to; NULL if it names no single version. */
static char *torch_of(const WyWheel *wheel)
{
    g_autofree char *pinned = wy_capture("==(\\d+\\.\\d+(?:\\.\\d+)?)", wheel->torch_pin);
    return wheel->target ? g_strdup(wheel->target->torch)
           : pinned      ? wy_parse_torch(pinned, NULL)
                         : NULL;
}

static int compare_distances(const void *a, const void *b)
{
    const WyCandidate *x = a, *y = b;
    int order = distance(x) - distance(y);
    return order ? order : WY_ORDER(x->torch_gap, y->torch_gap);
}

static bool judge(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack)
{
    return wy_candidate_judge(candidate, question, stack) &&
           wy_candidate_add_dependencies(candidate, question, stack);
}

static void gather(GPtrArray *near, const WyQuestion *question, WyCatalogFilter filter)
{
    filter.project = question->query.project;
    filter.limit = CONSIDERED;
    g_autoptr(GArray) ids = question->catalog->find(question->catalog, &filter);
    for (guint i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        bool seen = false;
        WY_EACH (const WyCandidate, known, near)
            seen |= known->wheel->id == id;
        WyCandidate *candidate = seen ? NULL : wy_candidate_load(question->catalog, id);
        if (!candidate)
            continue;
        judge(candidate, question, question->stack);
        g_autofree char *torch = torch_of(candidate->wheel);
        candidate->torch_gap = torch ? torch_gap(torch, question->stack->torch) : 0;
        g_ptr_array_add(near, candidate);
    }
}

/* Changing the stack until one wheel fits. */

/* For a wheel that we did not build: the nearest of PyPI's builds that it can load on. */
static const WyProfile *nearest_profile(const WyWheel *wheel, const WyStack *stack)
{
    const WyProfile *best = NULL;
    WY_EACH (const WyProfile, profile, wy_atlas_profiles()) {
        g_autofree char *key = wy_cached_verdict_key(profile);
        if (wy_equal(profile->os, wy_stack_platform(stack)) &&
            !wy_strings_has(wheel->ruled_out, key) &&
            wy_pin_admits(wheel->torch_pin,
                          &(WyStack){.torch = profile->torch, .cuda = profile->cuda}) &&
            (!best ||
             torch_gap(profile->torch, stack->torch) < torch_gap(best->torch, stack->torch)))
            best = profile;
    }
    return best;
}

static void fix_torch(WyStack *stack, const WyCandidate *candidate)
{
    const WyWheel *wheel = candidate->wheel;
    const WyProfile *profile = wheel->target ? NULL : nearest_profile(wheel, stack);
    const char *label = strchr(wheel->filename, '+');
    g_autofree char *own = torch_of(wheel);
    g_autofree char *labelled = label ? wy_capture("(cu1\\d\\d)", label) : NULL;
    const char *torch = profile ? profile->torch : own ? own : stack->torch;
    g_autofree char *cuda = wheel->target ? g_strdup(wheel->target->cuda)
                            : profile     ? g_strdup(profile->cuda)
                            : labelled    ? wy_parse_cuda(labelled, NULL)
                                          : g_strdup(stack->cuda);
    wy_set(&stack->torch, torch);
    wy_set(&stack->cuda, cuda);
    wy_set(&stack->profile, NULL);
    stack->foreign = false;
}

/* The Python that the wheel's tags name or, if they admit the stack's, the one it was built for. */
static char *python_for(const WyWheel *wheel, const WyStack *stack)
{
    if (wheel->target && wy_tags_admit(wheel->tags, &(WyStack){.python = stack->python}))
        return g_strdup(wheel->target->python);
    g_autofree char *tag = wy_substitute("^\\w\\w(3\\d+)\\S*?-\\w*?(t?)-.*", wheel->tags, "\\1\\2");
    return wy_parse_python(tag, NULL);
}

static void fix_stack(WyStack *stack, const WyCandidate *candidate)
{
    if (is_blocked_by(candidate, "torch") || is_blocked_by(candidate, "cuda"))
        fix_torch(stack, candidate);
    if (is_blocked_by(candidate, "python")) {
        wy_take(&stack->python, python_for(candidate->wheel, stack));
        wy_set(&stack->profile, NULL);
    }
    WY_EACH (const WyFinding, obstacle, candidate->obstacles)
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            if (obstacle->floor && wy_equal(obstacle->part, parts[i].part))
                wy_version_raise(part_in(stack, i), obstacle->floor);
}

static bool can_exist(const WyStack *stack, char **why)
{
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    WyBuildConfig config = {.torch = stack->torch,
                            .cuda = stack->cuda,
                            .python = python,
                            .os = (char *)wy_stack_platform(stack)};
    return !config.torch || !config.cuda || !python || !config.os ||
           wy_torch_was_shipped(&config, why) != WY_NEVER_SHIPPED;
}

/* A site's cached verdicts are seldom by this program's rules, and nearest_profile() needs them. */
static void refresh_cached_verdicts(WyWheel *wheel, const WyCatalog *catalog)
{
    g_autofree char *key = wy_cached_verdict_key(NULL);
    bool is_stale = !wheel->target && !wy_strings_has(wheel->ruled_out, key);
    g_autoptr(WyManifest) manifest = is_stale ? catalog->manifest(catalog, wheel->id) : NULL;
    if (manifest)
        g_ptr_array_extend_and_steal(wheel->ruled_out, wy_catalog_ruled_out(manifest));
}

/* Sets `cost` if it finds changes. One fix may reveal the next obstacle. */
static WyNearest *find_changes(WyCandidate *candidate, const WyQuestion *question, long *cost)
{
    g_autoptr(WyStack) stack = wy_record_copy(&wy_stack_type, question->stack);
    bool fits = false;
    for (int round = 0; round < 3 && !fits && distance(candidate) < UNFIXABLE; round++) {
        if (is_blocked_by(candidate, "torch") || is_blocked_by(candidate, "cuda"))
            refresh_cached_verdicts(candidate->wheel, question->catalog);
        fix_stack(stack, candidate);
        fits = judge(candidate, question, stack);
    }
    g_autofree char *why = NULL;
    if (!fits || !can_exist(stack, &why))
        return NULL;

    WyNearest *nearest = wy_nearest_new();
    nearest->wheel = g_strdup(candidate->wheel->filename);
    nearest->verdict = candidate->verdict->verdict;
    g_autoptr(GPtrArray) steps = wy_strings_new();
    *cost = torch_gap(stack->torch, question->stack->torch);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *from = *part_in(question->stack, i), *to = *part_in(stack, i);
        if (!to || wy_equal(from, to))
            continue;
        WyChange *change = wy_change_new();
        *change =
            (WyChange){.part = g_strdup(parts[i].part), .from = g_strdup(from), .to = g_strdup(to)};
        g_ptr_array_add(nearest->changes, change);
        if (wy_equal(to, "cpu"))
            wy_strings_add(steps, "use the CPU build of torch");
        else
            wy_strings_addf(steps, "%s %s", parts[i].advice, to);
        /* Giving up the GPU is the last thing that anyone wants. */
        *cost += 100000L * (wy_equal(to, "cpu") ? 50 : parts[i].cost);
    }
    nearest->advice = wy_strings_join(steps, ", and ");
    return nearest;
}

static void find_nearest(WyAnswer *answer, const GPtrArray *near, const WyQuestion *question)
{
    long best_cost = G_MAXLONG;
    for (guint i = 0; i < MIN(near->len, FIXES_TRIED); i++) {
        long cost = 0;
        g_autoptr(WyNearest) nearest = find_changes(near->pdata[i], question, &cost);
        if (nearest && cost < best_cost) {
            wy_nearest_free(answer->nearest);
            answer->nearest = g_steal_pointer(&nearest);
            best_cost = cost;
        }
    }
}

static void suggest_build(WyAnswer *answer, const WyStack *stack, const WyCandidate *closest)
{
    g_autofree char *why = NULL;
    const char *os = wy_stack_platform(stack);
    if (!stack->torch || !stack->cuda || !stack->python || !os)
        return;
    if (wy_equal(os, "macos") || !wy_matches("^(cpu|\\d)", stack->cuda)) {
        wy_strings_addf(answer->notes, "wheelyard does not build for %s",
                        wy_equal(os, "macos") ? "macOS" : stack->cuda);
        return;
    }
    if (wy_stack_is_prerelease(stack) || !can_exist(stack, &why)) {
        wy_strings_addf(answer->notes, "%s, so no row of a matrix builds for it",
                        why ? why : "this torch is not a release");
        return;
    }

    g_autofree char *python = wy_python_minor(stack->python);
    answer->matrix_row = g_strdup_printf("{torch: %s, cuda: %s, python: %s, os: %s}", stack->torch,
                                         stack->cuda, python, os);
    WY_EACH (const WyGpu, gpu, stack->gpus)
        if (gpu->capability && closest && is_blocked_by(closest, "gpu"))
            wy_strings_addf(answer->notes, "to build for this GPU, add %s to build.gpu_archs",
                            gpu->capability);
    if (closest && is_blocked_by(closest, "glibc"))
        wy_strings_addf(answer->notes, "build it on a worker with glibc %s or older", stack->glibc);
}

void wy_answer_explain_miss(WyAnswer *answer, const WyQuestion *question)
{
    g_autoptr(GPtrArray) near = g_ptr_array_new_with_free_func(wy_candidate_free);
    gather(near, question, (WyCatalogFilter){.tags = question->tags, .pins = question->pins});
    gather(near, question, (WyCatalogFilter){.tags = question->tags});
    gather(near, question, (WyCatalogFilter){.pins = question->pins});
    if (near->len == 0)
        gather(near, question, (WyCatalogFilter){0});
    wy_list_sort(near, compare_distances);

    g_ptr_array_set_size(answer->rejected, 0);
    for (guint i = 0; i < MIN(near->len, REJECTED_SHOWN); i++)
        g_ptr_array_add(answer->rejected, wy_candidate_reject(near->pdata[i]));
    suggest_build(answer, question->stack, wy_list_at(near, 0));
    find_nearest(answer, near, question);
}
