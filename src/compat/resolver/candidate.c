#include "candidate.h"

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/util/formats/version.h"

WyCandidate *wy_candidate_load(const WyCatalog *catalog, int64_t id)
{
    g_autoptr(WyCandidate) candidate = g_new0(WyCandidate, 1);
    candidate->wheel = catalog->wheel(catalog, id);
    candidate->summary = catalog->summary(catalog, id);
    candidate->obstacles = wy_record_list(&wy_finding_type);
    candidate->dependencies = g_ptr_array_new_with_free_func(wy_candidate_free);
    return candidate->wheel && candidate->summary ? g_steal_pointer(&candidate) : NULL;
}

void wy_candidate_free(void *pointer)
{
    WyCandidate *candidate = pointer;
    wy_wheel_free(candidate->wheel);
    wy_manifest_free(candidate->summary);
    wy_verdict_free(candidate->verdict);
    g_ptr_array_unref(candidate->obstacles);
    g_ptr_array_unref(candidate->dependencies);
    g_free(candidate);
}

void wy_obstacles_add(GPtrArray *obstacles, const char *part, const char *minimum,
                      const char *format, ...)
{
    WyFinding *obstacle = wy_finding_new();
    va_list args;
    va_start(args, format);
    *obstacle = (WyFinding){.weight = WY_FINDING_PROOF,
                            .text = g_strdup_vprintf(format, args),
                            .part = g_strdup(part),
                            .floor = g_strdup(minimum)};
    va_end(args);
    g_ptr_array_add(obstacles, obstacle);
}

/* What would make an installer refuse the name. */
static void check_tags(GPtrArray *obstacles, const char *joined, const WyStack *stack)
{
    g_auto(GStrv) parts = g_strsplit(joined, "-", 3);
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(
        &(WyWheelName){.python = parts[0], .abi = parts[1], .platform = parts[2]});
    bool python = false, platform = false, glibc = !stack->glibc;
    g_autofree char *lowest = NULL;
    WY_EACH (const char, tag, tags) {
        python |= wy_tag_admits_python(tag, stack->python);
        if (!wy_tag_admits_platform(tag, stack))
            continue;
        platform = true;
        g_autofree char *minimum = wy_tag_glibc(tag);
        glibc |= wy_version_compare(minimum, stack->glibc) <= 0;
        if (!lowest || wy_version_compare(minimum, lowest) < 0)
            wy_set(&lowest, minimum);
    }
    if (!platform)
        wy_obstacles_add(obstacles, "os", NULL, "it is for %s, not %s", parts[2],
                         wy_stack_platform(stack));
    else if (!glibc)
        wy_obstacles_add(obstacles, "glibc", lowest,
                         "its tag asks for glibc %s, and the stack has %s", lowest, stack->glibc);
    if (!python)
        wy_obstacles_add(obstacles, "python", NULL, "it is for %s-%s, not Python %s", parts[0],
                         parts[1], stack->python);
}

bool wy_tags_admit(const char *tags, const WyStack *stack)
{
    g_autoptr(GPtrArray) obstacles = wy_record_list(&wy_finding_type);
    check_tags(obstacles, tags, stack);
    return obstacles->len == 0;
}

static void filter_values(GPtrArray *values, bool (*admits)(const char *, const WyStack *),
                          const WyStack *stack)
{
    for (guint i = values->len; i-- > 0;)
        if (!admits(values->pdata[i], stack))
            g_ptr_array_remove_index(values, i);
}

/* A catalog has few distinct tags and pins, so each is judged once, and then it filters by them. */
bool wy_question_narrow(WyQuestion *question)
{
    question->tags = question->catalog->tags(question->catalog, question->query.project);
    question->pins = question->catalog->torch_pins(question->catalog, question->query.project);
    bool known = question->tags->len > 0;
    filter_values(question->tags, wy_tags_admit, question->stack);
    filter_values(question->pins, wy_pin_admits, question->stack);
    return known;
}

void wy_question_clear(WyQuestion *question)
{
    g_clear_pointer(&question->tags, g_ptr_array_unref);
    g_clear_pointer(&question->pins, g_ptr_array_unref);
}

static void check_declared(WyCandidate *candidate, const WyStack *stack)
{
    const WyWheel *wheel = candidate->wheel;
    GPtrArray *obstacles = candidate->obstacles;
    if (wheel->yanked)
        wy_obstacles_add(obstacles, NULL, NULL, "it was yanked%s%s", *wheel->yanked ? ": " : "",
                         wheel->yanked);
    check_tags(obstacles, wheel->tags, stack);
    if (!wy_pin_admits(wheel->torch_pin, stack))
        wy_obstacles_add(obstacles, "torch", NULL, "it requires torch%s, and the stack has %s",
                         wheel->torch_pin, stack->torch);

    /* It would load, and then fail at the first tensor on the GPU. */
    if (wheel->target && !wheel->origin && !wy_build_config_has_cuda(wheel->target) &&
        wy_cuda_is_version(stack->cuda))
        wy_obstacles_add(obstacles, "cuda", NULL,
                         "it was built for the CPU build of torch, and has no GPU code");

    const char *range = candidate->summary->requires_python;
    if (!wy_requires_python_admits(range, stack->python))
        wy_obstacles_add(obstacles, "python", NULL, "it requires Python %s, and the stack has %s",
                         range, stack->python);
}

static void check_query(WyCandidate *candidate, const WyQuery *query)
{
    const WyWheel *wheel = candidate->wheel;
    const char *variant = wheel->target ? wheel->target->variant : NULL;
    if (query->variant && !wy_equal(variant, query->variant))
        wy_obstacles_add(candidate->obstacles, NULL, NULL, "its variant is %s, not %s",
                         variant ? variant : "the plain one", query->variant);

    g_autoptr(WyWheelName) name =
        query->version ? wy_wheel_name_parse(wheel->filename, NULL) : NULL;
    if (name && !wy_specifier_admits(query->version, name->version))
        wy_obstacles_add(candidate->obstacles, NULL, NULL, "its version is not %s", query->version);
}

static void choose_evidence(WyWheel *wheel, const WyCatalog *catalog, const char *python)
{
    WyEvidence *there = wheel->evidence && !wy_equal(python, wheel->evidence->target.python)
                            ? catalog->passed_test(catalog, wheel->id, python)
                            : NULL;
    if (there) {
        wy_evidence_free(wheel->evidence);
        wheel->evidence = there;
    }
}

static bool has_passed_there(const WyWheel *wheel, const WyFailedTest *failure)
{
    const WyBuildConfig *passed = wheel->evidence ? &wheel->evidence->target : NULL;
    return passed && wy_equal(passed->python, failure->python) &&
           wy_equal(passed->torch, failure->torch) && wy_equal(passed->cuda, failure->cuda);
}

/*
 * A wheel that was built here was tested with the right torch, so its failure counts for every
 * stack with that Python. An imported wheel may have been tested with the wrong torch.
 */
static void check_tests(WyCandidate *candidate, const WyCatalog *catalog, const WyStack *stack)
{
    WyWheel *wheel = candidate->wheel;
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    if (!python)
        return;
    choose_evidence(wheel, catalog, python);

    g_autoptr(GPtrArray) failures = catalog->failed_tests(catalog, wheel->id, python);
    WY_EACH (const WyFailedTest, failure, failures) {
        bool same_torch =
            wy_equal(failure->torch, stack->torch) && wy_equal(failure->cuda, stack->cuda);
        if ((same_torch || !wheel->origin) && !has_passed_there(wheel, failure))
            wy_obstacles_add(candidate->obstacles, wheel->published_at ? "python" : NULL, NULL,
                             "it failed its smoke test on Python %s with torch %s: %s", python,
                             failure->torch, failure->reason);
    }
}

static bool is_obstacle(const WyFinding *finding, const WyQuestion *question)
{
    return finding->weight == WY_FINDING_PROOF ||
           (question->same_torch && finding->weight == WY_FINDING_DOUBT &&
            finding->cause == WY_CAUSE_TORCH_VERSION);
}

static void check_verdict(WyCandidate *candidate, const WyManifest *manifest,
                          const WyQuestion *question, const WyStack *stack)
{
    wy_verdict_free(candidate->verdict);
    candidate->verdict =
        wy_verdict_judge(manifest, stack, candidate->wheel->evidence, question->profile_set);
    WY_EACH (const WyFinding, finding, candidate->verdict->findings)
        if (is_obstacle(finding, question))
            g_ptr_array_add(candidate->obstacles, wy_record_copy(&wy_finding_type, finding));
}

static bool screen(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack)
{
    g_ptr_array_set_size(candidate->obstacles, 0);
    g_ptr_array_set_size(candidate->dependencies, 0);
    g_clear_pointer(&candidate->verdict, wy_verdict_free);
    candidate->confirmed = false;
    check_declared(candidate, stack);
    check_query(candidate, &question->query);
    check_tests(candidate, question->catalog, stack);
    if (candidate->obstacles->len == 0)
        check_verdict(candidate, candidate->summary, question, stack);
    return candidate->obstacles->len == 0;
}

static bool confirm(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack)
{
    g_autoptr(WyManifest) whole =
        question->catalog->manifest(question->catalog, candidate->wheel->id);
    if (!whole)
        return false;
    check_verdict(candidate, whole, question, stack);
    candidate->confirmed = true;
    return candidate->obstacles->len == 0;
}

bool wy_candidate_advance(WyCandidate *candidate, const WyQuestion *question)
{
    return (candidate->verdict ? confirm : screen)(candidate, question, question->stack);
}

bool wy_candidate_judge(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack)
{
    return screen(candidate, question, stack) && confirm(candidate, question, stack);
}

WyRejection *wy_candidate_reject(const WyCandidate *candidate)
{
    WyRejection *rejection = wy_rejection_new();
    rejection->wheel = g_strdup(candidate->wheel->filename);
    WY_EACH (const WyFinding, obstacle, candidate->obstacles)
        wy_strings_add(rejection->reasons, obstacle->text);
    return rejection;
}
