/*
 * A best-first search. Each wheel waits at the best place that it could still have, and is judged a
 * step further whenever it comes first. So a match in the newest version reads no older one.
 */
#include "preference.h"
#include "wheelyard/util/formats/version.h"

#define REJECTED_BESIDE_A_MATCH 5

struct WyRanking {
    const WyQuestion *question;
    GArray *ids; /* from the newest version */
    guint loaded;
    char *oldest;       /* the version of the last that was loaded */
    GPtrArray *waiting; /* WyCandidate, from the best */
    GPtrArray *unfit;   /* WyCandidate: the first few */
};

/* The key of the stack's torch, unless the rest of the stack could supply a missing library. */
static char *cached_verdict_key_of(const WyQuestion *question)
{
    const WyStack *stack = question->stack;
    const WyProfile *profile =
        stack->torch && stack->os && !stack->probed && stack->libraries->len == 0
            ? wy_profile_set_find(question->profile_set, stack, wy_stack_platform(stack))
            : NULL;
    return profile ? wy_cached_verdict_key(profile) : NULL;
}

WyRanking *wy_ranking_new(const WyQuestion *question)
{
    g_autofree char *key = cached_verdict_key_of(question);
    const WyCatalogFilter filter = {.project = question->query.project,
                                    .tags = question->tags,
                                    .pins = question->pins,
                                    .not_ruled_out = key};
    WyRanking *ranking = g_new(WyRanking, 1);
    *ranking = (WyRanking){.question = question,
                           .ids = question->catalog->find(question->catalog, &filter),
                           .waiting = g_ptr_array_new_with_free_func(wy_candidate_free),
                           .unfit = g_ptr_array_new_with_free_func(wy_candidate_free)};
    return ranking;
}

void wy_ranking_free(WyRanking *ranking)
{
    g_array_unref(ranking->ids);
    g_free(ranking->oldest);
    g_ptr_array_unref(ranking->waiting);
    g_ptr_array_unref(ranking->unfit);
    g_free(ranking);
}

/* Takes the candidate. */
static void place(WyRanking *ranking, WyCandidate *candidate)
{
    const WyStack *stack = ranking->question->stack;
    candidate->flaws = wy_candidate_flaws(candidate, ranking->question);
    guint low = 0, high = ranking->waiting->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (wy_candidate_compare(ranking->waiting->pdata[middle], candidate, stack) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    g_ptr_array_insert(ranking->waiting, (int)low, candidate);
}

/* Loads wheels until none of the rest could come first. */
static void load(WyRanking *ranking)
{
    while (ranking->loaded < ranking->ids->len) {
        const WyCandidate *first = wy_list_at(ranking->waiting, 0);
        if (first && !first->flaws &&
            wy_version_compare(ranking->oldest, first->wheel->version) < 0)
            return;
        g_autoptr(WyCandidate) candidate = wy_candidate_load(
            ranking->question->catalog, g_array_index(ranking->ids, int64_t, ranking->loaded++));
        if (!candidate || (ranking->question->published_only && !candidate->wheel->published_at))
            continue;
        wy_set(&ranking->oldest, candidate->wheel->version);
        place(ranking, g_steal_pointer(&candidate));
    }
}

WyCandidate *wy_ranking_take(WyRanking *ranking)
{
    load(ranking);
    return ranking->waiting->len > 0 ? g_ptr_array_steal_index(ranking->waiting, 0) : NULL;
}

void wy_ranking_put_back(WyRanking *ranking, WyCandidate *candidate, bool fits)
{
    if (fits)
        place(ranking, candidate);
    else if (ranking->unfit->len < REJECTED_BESIDE_A_MATCH)
        g_ptr_array_add(ranking->unfit, candidate);
    else
        wy_candidate_free(candidate);
}

static void add_variant(GPtrArray *variants, const WyWheel *wheel)
{
    if (wheel->target && wheel->target->variant)
        wy_strings_add(variants, wheel->target->variant);
}

void wy_ranking_explain(const WyRanking *ranking, const WyCandidate *best, GPtrArray *rejected,
                        GPtrArray *variants)
{
    add_variant(variants, best->wheel);
    WY_EACH (const WyCandidate, unfit, ranking->unfit)
        if (wy_version_compare(unfit->wheel->version, best->wheel->version) >= 0)
            g_ptr_array_add(rejected, wy_candidate_reject(unfit));
    WY_EACH (const WyCandidate, other, ranking->waiting) {
        int age = wy_version_compare(best->wheel->version, other->wheel->version);
        if (age == 0 && other->flaws == best->flaws)
            add_variant(variants, other->wheel);
        else if (age < 0 && rejected->len < REJECTED_BESIDE_A_MATCH)
            g_ptr_array_add(rejected, wy_candidate_pass_over(other, best->flaws));
    }
}
