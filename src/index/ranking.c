#include "wheelyard/index/ranking.h"

#include "candidate.h"
#include "wheelyard/base/version.h"

/* Candidates arrive from the newest version down, and the earlier of two equals stays ahead. */
static void rank(GPtrArray *ranked, WyCandidate *candidate, const WyStack *stack)
{
    int place = (int)ranked->len;
    for (; place > 0; place--) {
        const WyCandidate *ahead = ranked->pdata[place - 1];
        if (wy_version_compare(candidate->wheel->version, ahead->wheel->version) < 0 ||
            !wy_candidate_outranks(candidate, ahead, stack))
            break;
    }
    g_ptr_array_insert(ranked, place, candidate);
}

void wy_ranking_visit(WyStore *store, WyShelf *shelf, const char *project, const WyStack *stack,
                      WyFitVisitor visit, void *context)
{
    g_autoptr(GPtrArray) pins = wy_store_offered_pins(store, project);
    wy_keep_admitting(pins, wy_pin_admits, stack);
    if (pins->len == 0)
        return;
    g_autoptr(GPtrArray) tags = wy_store_offered_tags(store, project);
    wy_keep_admitting(tags, wy_tags_admit, stack);

    const WyQuestion question = {store, shelf, project, stack, tags, pins};
    g_autoptr(GArray) ids = wy_store_offered(store, &(WyOfferFilter){project, tags, pins});
    g_autoptr(GPtrArray) ranked = g_ptr_array_new_with_free_func(wy_candidate_free);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(WyCandidate) candidate = wy_candidate_load(store, g_array_index(ids, int64_t, i));
        if (candidate && wy_candidate_judge(candidate, &question, stack))
            rank(ranked, g_steal_pointer(&candidate), stack);
    }
    WY_EACH (const WyCandidate, candidate, ranked) {
        g_autoptr(WyMatch) match = wy_candidate_match(candidate, &question, "");
        visit(candidate->wheel, candidate->manifest, match, context);
    }
}
