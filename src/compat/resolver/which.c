#include "preference.h"

#include "wheelyard/util/formats/version.h"

static void note_unknown_project(WyAnswer *answer, const WyCatalog *catalog)
{
    g_autoptr(GPtrArray) projects = catalog->projects(catalog);
    g_autofree char *mend = projects->len
                                ? wy_text_suggest(answer->project, projects)
                                : g_strdup("`wheelyard build` and `wheelyard import` add some");
    wy_strings_addf(answer->notes, "the catalog has no wheel of %s; %s", answer->project, mend);
}

static void explain_hit(WyAnswer *answer, const WyRanking *ranking, const WyCandidate *best)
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
    g_auto(WyQuestion) question = {catalog, profile_set, *query, stack};
    question.query.project = answer->project = wy_project_normalise(query->project);
    if (!wy_question_narrow(&question))
        note_unknown_project(answer, catalog);

    g_autoptr(WyRanking) ranking = wy_ranking_new(&question);
    g_autoptr(WyCandidate) best = wy_ranking_next(ranking);
    if (best) {
        answer->match = wy_candidate_match(best, &question);
        explain_hit(answer, ranking, best);
    } else {
        wy_answer_explain_miss(answer, &question);
    }
    return answer;
}

static WyVerdict *judge_on(const WyManifest *manifest, const WyWheel *wheel,
                           WyProfileSet *profile_set, const WyProfile *profile)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    stack->profile = g_strdup(profile->key);
    wy_stack_set(stack, "os", profile->os, NULL);
    return wy_verdict_judge(manifest, stack, wheel->evidence, profile_set);
}

GPtrArray *wy_which_would_break(const WyCatalog *catalog, WyProfileSet *profile_set,
                                const WyProfile *from, const WyProfile *to)
{
    GPtrArray *broken = wy_record_list(&wy_rejection_type);
    g_autofree char *mark = wy_cached_verdict_key(from);
    g_autoptr(GPtrArray) projects = catalog->projects(catalog);
    WY_EACH (const char, project, projects) {
        g_autoptr(GArray) ids =
            catalog->find(catalog, &(WyCatalogFilter){project, .not_ruled_out = mark});
        for (guint i = 0; i < ids->len; i++) {
            g_autoptr(WyWheel) wheel = catalog->wheel(catalog, g_array_index(ids, int64_t, i));
            g_autoptr(WyManifest) manifest =
                wheel && !wheel->yanked ? catalog->manifest(catalog, wheel->id) : NULL;
            g_autoptr(WyVerdict) before =
                manifest ? judge_on(manifest, wheel, profile_set, from) : NULL;
            g_autoptr(WyVerdict) after = before && before->verdict != WY_INCOMPATIBLE
                                             ? judge_on(manifest, wheel, profile_set, to)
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
