#include "wheelyard/index/ranking.h"

#include "candidate.h"
#include "wheelyard/base/version.h"

/* Within one version. The earlier of two equals stays ahead, as it does in `which`. */
static void rank(GPtrArray *ranked, WyCandidate *candidate, const WyStack *stack)
{
    int place = (int)ranked->len;
    while (place > 0 && wy_candidate_outranks(candidate, ranked->pdata[place - 1], stack))
        place--;
    g_ptr_array_insert(ranked, place, candidate);
}

static void hand_over(GPtrArray *ranked, const WyQuestion *question, const WyFitVisitor *visitor)
{
    WY_EACH (const WyCandidate, candidate, ranked) {
        g_autoptr(WyMatch) match = wy_candidate_match(candidate, question, "");
        visitor->visit(candidate->wheel, candidate->manifest, match, visitor->context);
    }
    g_ptr_array_set_size(ranked, 0);
}

void wy_ranking_visit(WyStore *store, WyShelf *shelf, const char *project, const WyStack *stack,
                      const WyFitVisitor *visitor)
{
    g_autoptr(GPtrArray) pins = wy_store_offered_pins(store, project);
    wy_keep_admitting(pins, wy_pin_admits, stack);
    if (pins->len == 0)
        return;
    g_autoptr(GPtrArray) tags = wy_store_offered_tags(store, project);
    wy_keep_admitting(tags, wy_tags_admit, stack);

    const WyQuestion question = {store, shelf, project, stack, tags, pins};
    g_autoptr(GArray) ids = wy_question_shortlist(&question);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new_with_free_func(wy_candidate_free);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(WyCandidate) candidate = wy_candidate_load(store, g_array_index(ids, int64_t, i));
        const WyCandidate *best = wy_list_at(ranked, 0);
        if (!candidate)
            break;
        if (best && wy_version_compare(candidate->wheel->version, best->wheel->version) < 0)
            hand_over(ranked, &question, visitor);
        if (visitor->wants(candidate->wheel, candidate->manifest, visitor->context) &&
            wy_candidate_judge(candidate, &question, stack))
            rank(ranked, g_steal_pointer(&candidate), stack);
    }
    hand_over(ranked, &question, visitor);
}
