#include "candidate.h"

#include "wheelyard/base/version.h"
#include "wheelyard/store/precedence.h"

#include <string.h>

#define REJECTED_BESIDE_A_MATCH 5

/* Of wheels that load, GPU code speaks for one, and then a label that names the stack's builds. */
static int kinship(const WyCandidate *candidate, const WyStack *stack)
{
    const WyNeeds *needs = &candidate->manifest->needs;
    const char *label = strchr(candidate->wheel->filename, '+');
    g_autofree char *variant = wy_cuda_variant(stack->cuda);
    g_autofree char *minor = wy_version_prefix(stack->torch, 2);
    g_autofree char *built_with = label ? wy_capture("torch(\\d+\\.\\d+)", label) : NULL;
    return 4 * (!wy_gpu_code_is_empty(&needs->gpu_code) && !wy_equal(stack->cuda, "cpu")) +
           2 * (minor && wy_equal(built_with, minor)) +
           (label && variant && strstr(label, variant));
}

bool wy_candidate_outranks(const WyCandidate *a, const WyCandidate *b, const WyStack *stack)
{
    const WyTarget *x = a->wheel->target, *y = b->wheel->target;
    int order = (int)a->verdict->verdict - (int)b->verdict->verdict;
    if (!order && a->wheel->published_at && b->wheel->published_at &&
        wy_equal(a->wheel->channel, b->wheel->channel))
        order = wy_precedence_compare(a->wheel->filename, b->wheel->filename, stack->python);
    order = order ? order : kinship(a, stack) - kinship(b, stack);
    if (!order && x && y)
        order = wy_version_compare(x->torch, y->torch);
    return order ? order > 0 : a->wheel->build > b->wheel->build;
}

void wy_keep_admitting(GPtrArray *values, bool (*admits)(const char *, const WyStack *),
                       const WyStack *stack)
{
    for (guint i = values->len; i-- > 0;)
        if (!admits(values->pdata[i], stack))
            g_ptr_array_remove_index(values, i);
}

/* The mark of the stack's torch, if nothing else about the stack could bring a missing library. */
static char *mark_of(const WyQuestion *question)
{
    const WyStack *stack = question->stack;
    const WyProfile *profile = stack->torch && stack->os && stack->libraries->len == 0
                                   ? wy_shelf_find(question->shelf, stack, wy_stack_platform(stack))
                                   : NULL;
    return profile ? wy_catalog_mark(profile) : NULL;
}

GArray *wy_question_shortlist(const WyQuestion *question)
{
    g_autofree char *mark = mark_of(question);
    return wy_store_offered(
        question->store, &(WyOfferFilter){question->project, question->tags, question->pins, mark});
}

static WyCandidate *find_best(const WyQuestion *question, GPtrArray *rejected, GPtrArray *variants)
{
    g_autoptr(GArray) ids = wy_question_shortlist(question);
    g_autoptr(WyCandidate) best = NULL;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(WyCandidate) candidate =
            wy_candidate_load(question->store, g_array_index(ids, int64_t, i));
        if (!candidate ||
            (best && wy_version_compare(candidate->wheel->version, best->wheel->version) < 0))
            break;
        if (!wy_candidate_judge(candidate, question, question->stack)) {
            if (rejected->len < REJECTED_BESIDE_A_MATCH)
                g_ptr_array_add(rejected, wy_candidate_reject(candidate));
            continue;
        }
        if (candidate->wheel->target && candidate->wheel->target->variant)
            wy_strings_add(variants, candidate->wheel->target->variant);
        if (!best || wy_candidate_outranks(candidate, best, question->stack)) {
            g_clear_pointer(&best, wy_candidate_free);
            best = g_steal_pointer(&candidate);
        }
    }
    return g_steal_pointer(&best);
}

static void note_unknown_project(WyAnswer *answer, WyStore *store)
{
    g_autoptr(GPtrArray) projects = wy_store_offered_projects(store);
    g_autofree char *mend = projects->len
                                ? wy_text_suggest(answer->project, projects)
                                : g_strdup("`wheelyard build` and `wheelyard import` add some");
    wy_strings_addf(answer->notes, "the catalog has no wheel of %s; %s", answer->project, mend);
}

static void note_variants(WyAnswer *answer, GPtrArray *variants)
{
    wy_strings_sort(variants);
    g_autofree char *list = wy_strings_join(variants, ", ");
    if (variants->len > 1)
        wy_strings_addf(answer->match->notes, "%u variants fit; choose with --variant: %s",
                        variants->len, list);
}

WyAnswer *wy_which(WyStore *store, WyShelf *shelf, const char *project, const WyStack *stack,
                   const char *base_url)
{
    return wy_which_variant(store, shelf, project, NULL, stack, base_url);
}

WyAnswer *wy_which_variant(WyStore *store, WyShelf *shelf, const char *project, const char *variant,
                           const WyStack *stack, const char *base_url)
{
    WyAnswer *answer = wy_answer_new();
    answer->project = wy_project_normalise(project);

    /* A catalog has few distinct tags and pins, so each is judged once, and SQL does the rest. */
    g_autoptr(GPtrArray) tags = wy_store_offered_tags(store, answer->project);
    g_autoptr(GPtrArray) pins = wy_store_offered_pins(store, answer->project);
    if (tags->len == 0)
        note_unknown_project(answer, store);
    wy_keep_admitting(tags, wy_tags_admit, stack);
    wy_keep_admitting(pins, wy_pin_admits, stack);

    const WyQuestion question = {store, shelf, answer->project, stack, tags, pins, variant};
    g_autoptr(GPtrArray) variants = wy_strings_new();
    g_autoptr(WyCandidate) best = find_best(&question, answer->rejected, variants);
    if (best)
        answer->match = wy_candidate_match(best, &question, base_url);
    else
        wy_answer_explain_miss(answer, &question);
    note_variants(answer, variants);
    return answer;
}

static WyVerdict *judge_on(const WyManifest *manifest, const WyWheel *wheel, WyShelf *shelf,
                           const WyProfile *profile)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    stack->profile = g_strdup(profile->key);
    wy_stack_set(stack, "os", profile->os, NULL);
    return wy_verdict_judge(manifest, stack, wheel->evidence, shelf);
}

GPtrArray *wy_which_would_break(WyStore *store, WyShelf *shelf, const WyProfile *from,
                                const WyProfile *to)
{
    GPtrArray *broken = wy_record_list(&wy_rejection_type);
    g_autofree char *mark = wy_catalog_mark(from);
    g_autoptr(GPtrArray) projects = wy_store_offered_projects(store);
    WY_EACH (const char, project, projects) {
        g_autoptr(GArray) ids =
            wy_store_offered(store, &(WyOfferFilter){project, .not_ruled_out = mark});
        for (guint i = 0; i < ids->len; i++) {
            g_autoptr(WyWheel) wheel = wy_store_wheel(store, g_array_index(ids, int64_t, i));
            g_autoptr(WyManifest) manifest =
                wheel && !wheel->yanked ? wy_store_manifest(store, wheel->id) : NULL;
            g_autoptr(WyVerdict) before = manifest ? judge_on(manifest, wheel, shelf, from) : NULL;
            g_autoptr(WyVerdict) after = before && before->verdict != WY_INCOMPATIBLE
                                             ? judge_on(manifest, wheel, shelf, to)
                                             : NULL;
            if (!after || after->verdict != WY_INCOMPATIBLE)
                continue;
            WyRejection *rejection = wy_rejection_new();
            rejection->wheel = g_strdup(wheel->filename);
            wy_strings_extend(rejection->reasons, after->reasons);
            g_ptr_array_add(broken, rejection);
        }
    }
    return broken;
}
