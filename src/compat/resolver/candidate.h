/* One wheel of the catalog, as it is judged on one stack. */
#pragma once

#include "wheelyard/compat/resolver/which.h"

/* A query, with all that is needed to answer it. */
typedef struct {
    const WyCatalog *catalog;
    WyProfileSet *profile_set;
    WyQuery query; /* whose project is normalised */
    const WyStack *stack;
    bool published_only;
    bool same_torch;        /* a wheel that is tied to another minor of torch does not fit */
    GPtrArray *tags, *pins; /* the catalog's tags and torch pins that admit the stack */
} WyQuestion;

/* Sets `tags` and `pins`, and says whether the catalog has any wheel of the project. */
bool wy_question_narrow(WyQuestion *question);
void wy_question_clear(WyQuestion *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyQuestion, wy_question_clear)

typedef struct {
    WyWheel *wheel;
    WyManifest *summary;
    WyVerdict *verdict;      /* NULL if the obstacles were found without one */
    GPtrArray *obstacles;    /* WyFinding; none if it fits */
    bool confirmed;          /* the verdict is that of its binaries too */
    GPtrArray *dependencies; /* WyCandidate: the farm's own wheels that go with it */
    unsigned flaws;          /* in a ranking: see WyFlaw */
    long torch_gap;          /* in a miss: how far its torch is from the stack's */
} WyCandidate;

WyCandidate *wy_candidate_load(const WyCatalog *catalog, int64_t id);
void wy_candidate_free(void *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyCandidate, wy_candidate_free)

/*
 * A wheel is judged in two steps. Screening sets the obstacles and the verdict from the manifest's
 * summary, which is quick and can only rule a wheel out. Confirming reads its binaries.
 * wy_candidate_advance() takes the next step, and wy_candidate_judge() takes both anew. Each says
 * whether the wheel fits so far.
 */
bool wy_candidate_advance(WyCandidate *candidate, const WyQuestion *question);
bool wy_candidate_judge(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack);

/*
 * For a confirmed wheel: chooses the farm's own wheels that it needs, whose obstacles and doubts
 * become its own. Says whether it still fits.
 */
bool wy_candidate_add_dependencies(WyCandidate *candidate, const WyQuestion *question,
                                   const WyStack *stack);

/* Adds to `wanted` those of `requirements` that apply when `asker` asks for their project. */
void wy_requirements_select(GPtrArray *wanted, const GPtrArray *requirements, const char *asker,
                            const WyStack *stack);

/* `part` and `minimum` become the members `part` and `floor` of a WyFinding. */
void wy_obstacles_add(GPtrArray *obstacles, const char *part, const char *minimum,
                      const char *format, ...) G_GNUC_PRINTF(4, 5);
WyRejection *wy_candidate_reject(const WyCandidate *candidate);

/* `tags` is the end of a wheel's name, "python-abi-platform". */
bool wy_tags_admit(const char *tags, const WyStack *stack);

WyMatch *wy_candidate_match(const WyCandidate *candidate, const WyQuestion *question);

/* Fills in `rejected`, `nearest` and `matrix_row`. */
void wy_answer_explain_miss(WyAnswer *answer, const WyQuestion *question);
