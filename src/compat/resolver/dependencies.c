/*
 * The farm's own wheels that go with one. Unless the install line names them, an installer takes
 * whatever PyPI has under their names.
 */
#include "preference.h"

#include "wheelyard/compat/stack/marker.h"
#include "wheelyard/util/formats/version.h"

typedef struct {
    WyCandidate *top;
    WyQuestion question;  /* about the software alone: the machine only rules wheels out later */
    const WyStack *stack; /* the whole of it */
    GPtrArray *tested;    /* WyWheel: those that were installed for the smoke test of `top` */
} Search;

/* Whether `asker`, a requirement, names an extra that the marker tests for. */
static bool asks_for_extra(const char *asker, const char *marker)
{
    g_autofree char *list = wy_capture("^[^;@]*\\[([^]]*)", asker);
    g_autofree char *normal = wy_project_normalise(list ? list : "");
    g_autoptr(GPtrArray) asked = wy_strings_split(normal, ",");
    g_autoptr(GPtrArray) tested = wy_capture_all("\\bextra\\s*==\\s*['\"]([^'\"]*)", marker);
    WY_EACH (const char, written, tested) {
        g_autofree char *extra = wy_project_normalise(written);
        if (wy_strings_has(asked, extra))
            return true;
    }
    return false;
}

void wy_requirements_select(GPtrArray *wanted, const GPtrArray *requirements, const char *asker,
                            const WyStack *stack)
{
    WY_EACH (const char, text, requirements) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (!requirement || wy_matches("^[^;]*@", text)) /* that names its own file */
            continue;
        const char *marker = requirement->marker;
        WyTruth extra = marker && asks_for_extra(asker, marker) ? WY_YES : WY_NO;
        if (wy_marker_holds(marker, stack, extra) != WY_NO)
            wy_strings_add_once(wanted, text);
    }
}

static const WyWheel *tested_wheel(const Search *search, const char *project)
{
    WY_EACH (const WyWheel, wheel, search->tested)
        if (g_str_equal(wheel->project, project))
            return wheel;
    return NULL;
}

static const WyCandidate *chosen_wheel(const Search *search, const char *project)
{
    WY_EACH (const WyCandidate, chosen, search->top->dependencies)
        if (g_str_equal(chosen->wheel->project, project))
            return chosen;
    return NULL;
}

static bool is_proven(const WyCandidate *candidate)
{
    return candidate->verdict->verdict >= WY_LINKS;
}

/* The one that was tested or, where that will not do, the best that is published. */
static WyCandidate *choose(const Search *search, const WyRequirement *requirement,
                           const WyWheel *tested)
{
    g_auto(WyQuestion) question = search->question;
    question.query = (WyQuery){.project = requirement->name, .version = requirement->specifier};
    g_autoptr(WyCandidate) same =
        tested && tested->published_at ? wy_candidate_load(question.catalog, tested->id) : NULL;
    bool fits = same && wy_candidate_judge(same, &question, question.stack);
    if (fits && !(wy_candidate_flaws(same, &question) & WY_FLAW_OTHER_TORCH))
        return g_steal_pointer(&same);
    if (!wy_question_narrow(&question))
        return NULL;
    g_autoptr(WyRanking) ranking = wy_ranking_new(&question);
    g_autoptr(WyCandidate) best = NULL;
    while ((best = wy_ranking_take(ranking)) && !best->confirmed)
        wy_ranking_put_back(ranking, best, wy_candidate_advance(best, &question));
    return best && (tested || is_proven(best)) ? g_steal_pointer(&best) : NULL;
}

static WyFinding *inherit(const WyFinding *finding, const WyCandidate *dependency)
{
    WyFinding *copy = wy_record_copy(&wy_finding_type, finding);
    wy_setf(&copy->text, "it needs %s, but %s", dependency->wheel->filename, finding->text);
    return copy;
}

static void inherit_findings(WyCandidate *top, const WyCandidate *dependency)
{
    WY_EACH (const WyFinding, obstacle, dependency->obstacles)
        g_ptr_array_add(top->obstacles, inherit(obstacle, dependency));
    if (dependency->obstacles->len > 0 || is_proven(dependency))
        return;

    if (is_proven(top))
        g_ptr_array_set_size(top->verdict->reasons, 0);
    top->verdict->verdict = WY_UNKNOWN;
    WY_EACH (const WyFinding, finding, dependency->verdict->findings) {
        if (finding->weight != WY_FINDING_DOUBT)
            continue;
        WyFinding *doubt = inherit(finding, dependency);
        g_ptr_array_add(top->verdict->findings, doubt);
        wy_strings_add(top->verdict->reasons, doubt->text);
    }
}

static void resolve(Search *search, const WyRequirement *requirement)
{
    WyCandidate *top = search->top;
    const WyWheel *tested = tested_wheel(search, requirement->name);
    WyCandidate *chosen = choose(search, requirement, tested);
    if (!chosen && tested)
        wy_obstacles_add(top->obstacles, NULL, NULL,
                         "it was tested with %s, and no listed wheel of %s fits", tested->filename,
                         requirement->name);
    if (!chosen)
        return;

    g_ptr_array_add(top->dependencies, chosen);
    wy_candidate_judge(chosen, &search->question, search->stack);
    inherit_findings(top, chosen);
    if (top->wheel->evidence && (!tested || tested->id != chosen->wheel->id))
        wy_strings_addf(top->verdict->notes, "it was tested with another %s than %s",
                        requirement->name, chosen->wheel->filename);
}

bool wy_candidate_add_dependencies(WyCandidate *candidate, const WyQuestion *question,
                                   const WyStack *stack)
{
    g_autoptr(GPtrArray) no_gpus = g_ptr_array_new();
    WyStack software = *stack;
    software.gpus = no_gpus;
    software.driver = software.glibc = software.libstdcxx = NULL;

    const WyWheel *wheel = candidate->wheel;
    g_autoptr(GPtrArray) tested = question->catalog->tested_with(question->catalog, wheel);
    g_autoptr(GPtrArray) wanted = wy_strings_new();
    g_autoptr(GPtrArray) resolved = wy_strings_of(wheel->project, "torch");
    Search search = {.top = candidate,
                     .question = {.catalog = question->catalog,
                                  .profile_set = question->profile_set,
                                  .stack = &software,
                                  .published_only = true},
                     .stack = stack,
                     .tested = tested};
    wy_requirements_select(wanted, candidate->summary->requires, "", stack);
    WY_EACH (const char, text, wanted) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (wy_strings_add_once(resolved, requirement->name))
            resolve(&search, requirement);
        const WyCandidate *chosen = chosen_wheel(&search, requirement->name);
        if (chosen)
            wy_requirements_select(wanted, chosen->summary->requires, text, stack);
    }
    return candidate->obstacles->len == 0;
}
