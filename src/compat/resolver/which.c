#include "preference.h"

#include "wheelyard/util/formats/version.h"

static WyListedWheel listed_wheel_of(const WyCandidate *candidate)
{
    return (WyListedWheel){.wheel = candidate->wheel, .summary = candidate->summary};
}

/* The best wheel that fits and was not given yet, or NULL. `visitor` may be NULL. */
static WyCandidate *next_best(WyRanking *ranking, const WyQuestion *question,
                              const WyFitVisitor *visitor)
{
    WyCandidate *first;
    while ((first = wy_ranking_take(ranking)) && !first->confirmed) {
        const WyListedWheel listed = listed_wheel_of(first);
        if (visitor && !visitor->wants(&listed, visitor->context)) {
            wy_candidate_free(first);
            continue;
        }
        bool fits = wy_candidate_advance(first, question);
        if (fits && first->confirmed)
            fits = wy_candidate_add_dependencies(first, question, question->stack);
        wy_ranking_put_back(ranking, first, fits);
    }
    return first;
}

static void note_unknown_project(WyAnswer *answer, const WyCatalog *catalog)
{
    g_autoptr(GPtrArray) projects = catalog->projects(catalog);
    g_autofree char *hint = projects->len
                                ? wy_text_suggest(answer->project, projects)
                                : g_strdup("`wheelyard build` and `wheelyard import` add some");
    wy_strings_addf(answer->notes, "the catalog has no wheel of %s; %s", answer->project, hint);
}

static void explain_match(WyAnswer *answer, const WyRanking *ranking, const WyCandidate *best)
{
    g_autoptr(GPtrArray) variants = wy_strings_new();
    wy_ranking_explain(ranking, best, answer->rejected, variants);
    wy_strings_sort(variants);
    g_autofree char *list = wy_strings_join(variants, ", ");
    if (variants->len > 1)
        wy_strings_addf(answer->match->notes, "%u variants fit; choose with --variant: %s",
                        variants->len, list);
}

WyAnswer *wy_which(const WyCatalog *catalog, WyProfileSet *profile_set, const WyQuery *query,
                   const WyStack *stack)
{
    WyAnswer *answer = wy_answer_new();
    g_auto(WyQuestion) question = {
        .catalog = catalog, .profile_set = profile_set, .query = *query, .stack = stack};
    question.query.project = answer->project = wy_project_normalise(query->project);
    if (!wy_question_narrow(&question))
        note_unknown_project(answer, catalog);

    g_autoptr(WyRanking) ranking = wy_ranking_new(&question);
    g_autoptr(WyCandidate) best = next_best(ranking, &question, NULL);
    if (best) {
        answer->match = wy_candidate_match(best, &question);
        explain_match(answer, ranking, best);
    } else {
        wy_answer_explain_miss(answer, &question);
    }
    return answer;
}

static void visit(const WyCandidate *candidate, const WyQuestion *question,
                  const WyFitVisitor *visitor)
{
    g_autoptr(WyMatch) match = wy_candidate_match(candidate, question);
    g_autofree WyListedWheel *wheels = g_new(WyListedWheel, 1 + candidate->dependencies->len);
    wheels[0] = listed_wheel_of(candidate);
    WY_EACH (const WyCandidate, needed, candidate->dependencies)
        wheels[1 + needed_index] = listed_wheel_of(needed);
    visitor->visit(match, wheels, visitor->context);
}

void wy_which_visit(const WyCatalog *catalog, WyProfileSet *profile_set, const char *project,
                    const WyStack *stack, const WyFitVisitor *visitor)
{
    g_auto(WyQuestion) question = {.catalog = catalog,
                                   .profile_set = profile_set,
                                   .query = {.project = project, .base_url = ""},
                                   .stack = stack};
    if (!wy_question_narrow(&question) || question.pins->len == 0)
        return;
    g_autoptr(WyRanking) ranking = wy_ranking_new(&question);
    for (WyCandidate *next; (next = next_best(ranking, &question, visitor));
         wy_candidate_free(next))
        visit(next, &question, visitor);
}

/* Why a wheel that loads on `from` would not load on `to`; NULL if that is not so. */
static WyRejection *breakage_of(const WyCatalog *catalog, int64_t id, WyProfileSet *profile_set,
                                const WyProfile *from, const WyProfile *to)
{
    g_autoptr(WyWheel) wheel = catalog->wheel(catalog, id);
    g_autoptr(WyManifest) manifest =
        wheel && !wheel->yanked ? catalog->manifest(catalog, id) : NULL;
    if (!manifest)
        return NULL;
    const WyProfileContext context = {.evidence = wheel->evidence};
    g_autoptr(WyVerdict) before = wy_verdict_judge_on_profile(manifest, from, context, profile_set);
    if (before->verdict == WY_INCOMPATIBLE)
        return NULL;
    g_autoptr(WyVerdict) after = wy_verdict_judge_on_profile(manifest, to, context, profile_set);
    if (after->verdict != WY_INCOMPATIBLE)
        return NULL;

    WyRejection *rejection = wy_rejection_new();
    rejection->wheel = g_strdup(wheel->filename);
    wy_strings_extend(rejection->reasons, after->reasons);
    return rejection;
}

GPtrArray *wy_which_would_break(const WyCatalog *catalog, WyProfileSet *profile_set,
                                const WyProfile *from, const WyProfile *to)
{
    GPtrArray *broken = wy_record_list(&wy_rejection_type);
    g_autofree char *key = wy_cached_verdict_key(from);
    g_autoptr(GPtrArray) projects = catalog->projects(catalog);
    WY_EACH (const char, project, projects) {
        g_autoptr(GArray) ids =
            catalog->find(catalog, &(WyCatalogFilter){.project = project, .not_ruled_out = key});
        for (guint i = 0; i < ids->len; i++) {
            WyRejection *rejection =
                breakage_of(catalog, g_array_index(ids, int64_t, i), profile_set, from, to);
            if (rejection)
                g_ptr_array_add(broken, rejection);
        }
    }
    return broken;
}
