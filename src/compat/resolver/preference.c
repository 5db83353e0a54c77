#include "preference.h"

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static const char *label_of(const WyCandidate *candidate)
{
    const char *label = strchr(candidate->wheel->filename, '+');
    return label ? label : "";
}

static bool is_prerelease(const char *text)
{
    WyVersion version;
    return wy_version_parse(text, &version) && (version.pre_kind || version.dev >= 0);
}

bool wy_query_wants_prereleases(const WyQuery *query)
{
    g_autoptr(GPtrArray) bounds =
        wy_capture_all("(?:^|,)\\s*[<>=~]+\\s*([^,\\s]+)", query->version ? query->version : "");
    WY_EACH (const char, bound, bounds)
        if (is_prerelease(bound))
            return true;
    return query->pre;
}

static bool is_for_this_torch(const WyCandidate *candidate, const WyStack *stack)
{
    const WyWheel *wheel = candidate->wheel;
    g_autofree char *labelled = wy_capture("torch(\\d+\\.\\d+)", label_of(candidate));
    g_autofree char *pinned =
        wy_capture("^(?:==|~=(?=\\d+\\.\\d+\\.))(\\d+\\.\\d+)", wheel->torch_pin);
    const char *named = labelled ? labelled : pinned;
    return named && stack->torch && wy_version_same_prefix(named, stack->torch, 2);
}

/* There is no such finding if the kernels come from a library or are compiled at run time. */
static bool is_cpu_only(const WyCandidate *candidate)
{
    WY_EACH (const WyFinding, finding, candidate->verdict->findings)
        if (finding->cause == WY_CAUSE_GPU_ARCH)
            return wy_gpu_code_is_empty(&candidate->summary->needs.gpu_code);
    return false;
}

static unsigned flaws_of_doubt(const WyFinding *doubt, bool for_this_torch)
{
    if (doubt->cause == WY_CAUSE_TORCH_VERSION)
        return WY_FLAW_OTHER_TORCH | WY_FLAW_UNPROVEN;
    if (wy_equal(doubt->part, "driver"))
        return WY_FLAW_OLD_DRIVER;
    if (wy_equal(doubt->part, "gpu"))
        return WY_FLAW_CPU_ONLY;
    return WY_FLAW_UNPROVEN | (for_this_torch ? 0 : WY_FLAW_UNRELATED);
}

unsigned wy_candidate_flaws(const WyCandidate *candidate, const WyQuestion *question)
{
    unsigned flaws = 0;
    if (is_prerelease(candidate->wheel->version) && !wy_query_wants_prereleases(&question->query))
        flaws |= WY_FLAW_PRERELEASE;
    if (candidate->verdict && is_cpu_only(candidate))
        flaws |= WY_FLAW_CPU_ONLY;
    if (!candidate->verdict || candidate->verdict->verdict != WY_UNKNOWN)
        return flaws;
    bool for_this_torch = is_for_this_torch(candidate, question->stack);
    WY_EACH (const WyFinding, finding, candidate->verdict->findings)
        if (finding->weight == WY_FINDING_DOUBT)
            flaws |= flaws_of_doubt(finding, for_this_torch);
    return flaws;
}

/* Among wheels that load, GPU code counts most, then a label with the stack's torch or CUDA tag. */
static int affinity(const WyCandidate *candidate, const WyStack *stack)
{
    const WyNeeds *needs = &candidate->summary->needs;
    g_autofree char *cuda_tag = wy_cuda_tag(stack->cuda);
    return 4 * (!wy_gpu_code_is_empty(&needs->gpu_code) && !wy_equal(stack->cuda, "cpu")) +
           2 * is_for_this_torch(candidate, stack) +
           (cuda_tag && strstr(label_of(candidate), cuda_tag));
}

static bool share_a_channel(const WyWheel *a, const WyWheel *b)
{
    return a->published_at && b->published_at && wy_equal(a->channel, b->channel);
}

/* Above zero if `a` is the better of two confirmed wheels of one version. */
static int compare_siblings(const WyCandidate *a, const WyCandidate *b, const WyStack *stack)
{
    const WyBuildConfig *x = a->wheel->target, *y = b->wheel->target;
    int order = WY_ORDER(a->verdict->verdict, b->verdict->verdict);
    if (!order && share_a_channel(a->wheel, b->wheel))
        order = wy_precedence_compare(a->wheel->filename, b->wheel->filename, stack->python);
    order = order ? order : affinity(a, stack) - affinity(b, stack);
    if (!order && x && y)
        order = wy_version_compare(x->torch, y->torch);
    return order ? order : WY_ORDER(a->wheel->build, b->wheel->build);
}

int wy_candidate_compare(const WyCandidate *a, const WyCandidate *b, const WyStack *stack)
{
    int order = WY_ORDER(a->flaws, b->flaws);
    order = order ? order : wy_version_compare(b->wheel->version, a->wheel->version);
    order = order ? order : a->confirmed - b->confirmed;
    if (!order && a->confirmed)
        order = compare_siblings(b, a, stack);
    return order ? order : WY_ORDER(b->wheel->id, a->wheel->id);
}

WyRejection *wy_candidate_pass_over(const WyCandidate *candidate, unsigned lesser)
{
    unsigned own = candidate->flaws & ~lesser;
    WyRejection *rejection = wy_candidate_reject(candidate);
    if (candidate->verdict && candidate->verdict->verdict == WY_UNKNOWN)
        wy_strings_extend(rejection->reasons, candidate->verdict->reasons);
    else if (own & WY_FLAW_CPU_ONLY)
        wy_strings_add(rejection->reasons, "it has no GPU code");
    if (own & WY_FLAW_PRERELEASE)
        wy_strings_add(rejection->reasons, "it is a pre-release, which --pre asks for");
    return rejection;
}
