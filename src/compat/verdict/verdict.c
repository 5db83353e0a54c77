#include "judge.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

/* False if the wheel is for another kind of machine, after which nothing else is worth saying. */
static bool judge_platform(WyJudge *judge)
{
    const WyStack *stack = judge->stack;
    const WyManifest *manifest = judge->manifest;
    const WyNeeds *needs = &manifest->needs;
    if (!stack->os) {
        wy_strings_add(judge->verdict->unchecked, "os");
        return true;
    }

    bool admitted = manifest->tags->len == 0;
    WY_EACH (const char, tag, manifest->tags)
        admitted |= wy_tag_admits_platform(tag, stack);
    const char *arch = stack->arch ? stack->arch : "x86_64";
    bool built_for_it =
        !needs->os || (wy_equal(needs->os, stack->os) && wy_equal(needs->arch, arch));
    if (!built_for_it)
        wy_judge_find(judge, WY_FINDING_PROOF, WY_CAUSE_WHEEL_TAG, "os",
                      "its binaries are for %s on %s, not %s on %s", needs->os, needs->arch,
                      stack->os, arch);
    else if (!admitted)
        wy_judge_find(judge, WY_FINDING_PROOF, WY_CAUSE_WHEEL_TAG, "os",
                      "its tag %s is not for %s on %s", (char *)manifest->tags->pdata[0], stack->os,
                      arch);
    else if (wy_equal(stack->os, "macos") && !g_str_has_suffix(manifest->filename, "-any.whl"))
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                      "wheelyard does not read macOS binaries");
    return built_for_it && admitted;
}

/* A lone module has no tags, but Python finds it only by a suffix such as .cpython-312-... */
static char *tag_of_module(const char *filename)
{
    g_autoptr(GPtrArray) parts =
        wy_captures("\\.(?:cpython-|cp)(3\\d+)(t?)[dm]?-[\\w-]+\\.", filename);
    return parts ? g_strdup_printf("cp%s-cp%s%s-any", (char *)parts->pdata[1],
                                   (char *)parts->pdata[1], (char *)parts->pdata[2])
                 : NULL;
}

static void judge_python(WyJudge *judge)
{
    const WyManifest *manifest = judge->manifest;
    const char *python = judge->stack->python;
    if (!python) {
        wy_strings_add(judge->verdict->unchecked, "python");
        return;
    }
    g_autofree char *own = manifest->tags->len ? NULL : tag_of_module(manifest->filename);
    const char *first = own ? own : wy_list_at(manifest->tags, 0);
    bool admitted = !first || wy_tag_admits_python(first, python);
    WY_EACH (const char, tag, manifest->tags)
        admitted |= wy_tag_admits_python(tag, python);
    if (!admitted) {
        g_autofree char *short_tag = wy_substitute("-[^-]*$", first, "");
        wy_judge_find(judge, WY_FINDING_PROOF, WY_CAUSE_WHEEL_TAG, "python",
                      "it is built for %s, which Python %s cannot load", short_tag, python);
    }
}

static void judge_minimum(WyJudge *judge, WyCause cause, const char *part, const char *label,
                          const char *have, const char *need)
{
    if (need && !have)
        wy_strings_add(judge->verdict->unchecked, part);
    else if (wy_version_compare(have, need) < 0)
        wy_set(&wy_judge_find(judge, WY_FINDING_PROOF, cause, part,
                              "it needs %s%s, and the stack has %s%s", label, need, label, have)
                    ->floor,
               need);
}

static void judge_system(WyJudge *judge)
{
    const WyNeeds *needs = &judge->manifest->needs;
    const WyStack *stack = judge->stack;
    judge_minimum(judge, WY_CAUSE_GLIBC, "glibc", "glibc ", stack->glibc, needs->min_glibc);
    judge_minimum(judge, WY_CAUSE_LIBSTDCXX, "libstdcxx", "libstdc++'s GLIBCXX_", stack->libstdcxx,
                  needs->min_libstdcxx);
}

/* Nothing was measured of ROCm's and XPU's builds, so their siblings can only rule a wheel out. */
static bool is_profiled(const WyJudge *judge)
{
    const char *cuda = judge->stack->cuda;
    return judge->profile ||
           (judge->siblings && (!cuda || wy_cuda_is_version(cuda) || wy_equal(cuda, "cpu")));
}

static void judge_torch(WyJudge *judge, const char *platform)
{
    const WyNeeds *needs = &judge->manifest->needs;
    const WyStack *stack = judge->stack;
    WyStringAbi abi = judge->profile ? judge->profile->string_abi : WY_STRING_ABI_NONE;
    if (!judge->profile && wy_stack_is_official(stack))
        abi = wy_torch_string_abi(stack->torch, stack->cuda, platform);
    if (abi && needs->passes_strings && needs->string_abi != abi)
        wy_judge_find(judge, judge->profile ? WY_FINDING_DOUBT : WY_FINDING_PROOF,
                      WY_CAUSE_STRING_ABI, "torch", "it was built with %s, and %s with %s",
                      wy_string_abi_describe(needs->string_abi), judge->torch,
                      wy_string_abi_describe(abi));

    if (!stack->torch)
        wy_strings_add(judge->verdict->unchecked, "torch");
    else if (!is_profiled(judge) && needs->torch_abi != WY_TORCH_ABI_NONE)
        wy_judge_find(judge, WY_FINDING_DOUBT, WY_CAUSE_UNKNOWN, NULL,
                      "there is no profile of this %s for %s; `wheelyard torch add` makes one",
                      judge->torch, platform);

    wy_judge_torch_minor(judge);
    g_autofree char *pin = wy_manifest_torch_pin(judge->manifest);
    if (pin && !wy_pin_admits(pin, stack))
        wy_judge_find(
            judge, WY_FINDING_NOTE, WY_CAUSE_TORCH_VERSION, "torch",
            "it requires torch%s, so installing it with its dependencies would replace %s", pin,
            judge->torch);
}

/* With a profile, missing symbols prove that a required binary has the wrong string ABI. */
static void confirm_string_abi(WyVerdict *verdict)
{
    WY_EACH (WyFinding, finding, verdict->findings)
        if (finding->cause == WY_CAUSE_STRING_ABI && finding->weight == WY_FINDING_DOUBT &&
            verdict->missing->len > 0)
            finding->weight = WY_FINDING_PROOF;
}

static bool was_tested_here(const WyEvidence *evidence, const WyStack *stack)
{
    const WyBuildConfig *ran = &evidence->target;
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    bool same_torch = stack->profile ? wy_equal(stack->profile, evidence->profile)
                                     : evidence->official && !stack->foreign &&
                                           (!stack->torch || wy_equal(stack->torch, ran->torch)) &&
                                           (!stack->cuda || wy_equal(stack->cuda, ran->cuda));
    return same_torch && (!python || wy_equal(python, ran->python)) &&
           (!stack->os || wy_equal(wy_stack_platform(stack), ran->os));
}

static void explain_tested(WyJudge *judge)
{
    const WyEvidence *evidence = judge->evidence;
    g_autofree char *id = wy_build_config_id(&evidence->target);
    wy_strings_addf(judge->verdict->reasons, "these bytes passed the smoke test on %s", id);
    if (evidence->gpu)
        wy_strings_addf(judge->verdict->reasons, "a GPU ran them: %s, driver %s", evidence->gpu,
                        evidence->driver);
    else if (wy_build_config_has_cuda(&evidence->target))
        wy_strings_add(judge->verdict->reasons, "no GPU has run them");
    wy_strings_extend(judge->verdict->notes, evidence->waivers);
}

/* A smoke test on the same torch and Python says nothing of this machine's driver and GPUs. */
static bool is_about_device(const WyFinding *finding)
{
    return wy_equal(finding->part, "gpu") || wy_equal(finding->part, "driver");
}

static WyVerdictKind kind_of(const WyJudge *judge)
{
    bool is_tested = judge->evidence && was_tested_here(judge->evidence, judge->stack);
    WyVerdictKind kind = is_tested ? WY_TESTED : WY_LINKS;
    WY_EACH (const WyFinding, finding, judge->verdict->findings)
        if (finding->weight == WY_FINDING_PROOF)
            return WY_INCOMPATIBLE;
        else if (finding->weight == WY_FINDING_DOUBT && (!is_tested || is_about_device(finding)))
            kind = WY_UNKNOWN;
    return kind;
}

static void conclude(WyJudge *judge)
{
    WyVerdict *verdict = judge->verdict;
    verdict->verdict = kind_of(judge);
    g_autofree char *siblings = judge->siblings ? wy_siblings_describe(judge->siblings) : NULL;
    if (siblings && verdict->verdict != WY_TESTED && verdict->verdict != WY_LINKS)
        wy_strings_addf(verdict->notes, "what %s exports is inferred from %s", judge->torch,
                        siblings);
    if (verdict->verdict == WY_TESTED)
        explain_tested(judge);
    else if (verdict->verdict == WY_LINKS && siblings)
        wy_strings_addf(verdict->reasons,
                        "every import resolves with %s, as inferred from %s, but nobody ran it "
                        "there",
                        judge->torch, siblings);
    else if (verdict->verdict == WY_LINKS && judge->profile)
        wy_strings_addf(verdict->reasons, "every import resolves with %s, but nobody ran it there",
                        judge->torch);
    else if (verdict->verdict == WY_LINKS)
        wy_strings_add(verdict->reasons, "nothing that was given rules it out");

    /* The machine that tested it may have had a library that this one lacks. */
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight < WY_FINDING_DOUBT ||
            (verdict->verdict == WY_TESTED && finding->cause == WY_CAUSE_LIBRARY_PATH))
            wy_strings_add(verdict->notes, finding->text);
        else if (finding->weight == WY_FINDING_PROOF || verdict->verdict == WY_UNKNOWN)
            wy_strings_add(verdict->reasons, finding->text);
    wy_strings_sort(verdict->missing);
}

static void judge_wheel(WyJudge judge, const char *platform)
{
    judge_python(&judge);

    /* A shallow copy, less the binaries that this torch would never be given. */
    WyManifest narrowed = *judge.manifest;
    g_autoptr(GPtrArray) chosen = wy_judge_choose_copies(&judge);
    g_autoptr(WyNeeds) needs = wy_needs_new();
    if (chosen) {
        wy_needs_sum(needs, chosen);
        narrowed.binaries = chosen;
        narrowed.needs = *needs;
    }
    judge.manifest = &narrowed;
    g_autoptr(WyProviders) providers = wy_providers_gather(&judge);
    judge.providers = providers;

    judge_torch(&judge, platform);
    wy_judge_linking(&judge);
    confirm_string_abi(judge.verdict);
    judge_system(&judge);
    wy_judge_device(&judge);
}

WyVerdict *wy_judge_run(const WyManifest *manifest, const WyStack *given,
                        const WyEvidence *evidence, WyProfileSet *profile_set, bool strict)
{
    WyVerdict *verdict = wy_verdict_new();
    const WyNeeds *needs = &manifest->needs;
    WyStack built_for = {.os = needs->os ? needs->os : "linux", .arch = needs->arch};
    const char *platform = wy_stack_platform(given->os ? given : &built_for);

    /* A shallow copy, completed with what follows from the parts that were given. */
    WyStack stack = *given;
    stack.cuda = (char *)wy_stack_likely_cuda(given, platform, verdict->notes);
    WyJudge judge = {manifest,
                     &stack,
                     evidence,
                     .profile = wy_profile_set_find(profile_set, &stack, platform),
                     .windows = wy_equal(platform, "windows"),
                     .strict = strict,
                     .verdict = verdict};
    WySiblings siblings;
    if (judge.profile) {
        stack.torch = judge.profile->torch;
        stack.cuda = judge.profile->cuda;
        if (stack.profile ? !wy_hash_is_valid(stack.profile) : !judge.profile->official)
            stack.profile = judge.profile->key;
        verdict->profile = g_strdup(judge.profile->name);
    } else if (!strict && needs->torch_abi != WY_TORCH_ABI_NONE &&
               wy_siblings_find(&siblings, profile_set, &stack, platform,
                                needs->torch_abi == WY_TORCH_ABI_STABLE)) {
        judge.siblings = &siblings;
        verdict->profile = g_strdup(siblings.nearest->name);
        verdict->inferred = true;
    }
    g_autofree char *torch = wy_stack_describe_torch(&stack);
    judge.torch = torch;

    if (judge_platform(&judge))
        judge_wheel(judge, platform);
    conclude(&judge);
    return verdict;
}

WyVerdict *wy_verdict_judge(const WyManifest *manifest, const WyStack *stack,
                            const WyEvidence *evidence, WyProfileSet *profile_set)
{
    return wy_judge_run(manifest, stack, evidence, profile_set, false);
}

WyVerdict *wy_verdict_judge_on_profile(const WyManifest *manifest, const WyProfile *profile,
                                       WyProfileContext context, WyProfileSet *profile_set)
{
    g_autoptr(WyStack) os_only = wy_stack_new();
    wy_stack_set(os_only, "os", profile->os, NULL);

    WyStack stack = context.machine ? *context.machine : *os_only;
    stack.torch = profile->torch;
    stack.cuda = profile->cuda;
    stack.profile = context.any_python && profile->official ? NULL : profile->key;
    return wy_verdict_judge(manifest, &stack, context.evidence, profile_set);
}
