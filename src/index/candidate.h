/* One wheel of the catalog, held against one stack. */
#pragma once

#include "wheelyard/index/which.h"

typedef struct {
    WyStore *store;
    WyShelf *shelf;
    const char *project;
    const WyStack *stack;
    GPtrArray *tags, *pins; /* those on offer that admit the stack */
    const char *variant;    /* NULL for any */
} WyQuestion;

typedef struct {
    WyWheel *wheel;
    WyManifest *manifest; /* its outline, until a verdict needs the binaries */
    WyVerdict *verdict;   /* NULL if the obstacles were found without one */
    GPtrArray *obstacles; /* WyFinding; none if it fits */
    long torch_gap;       /* in a miss: how far its torch is from the stack's */
} WyCandidate;

WyCandidate *wy_candidate_load(WyStore *store, int64_t id);
void wy_candidate_free(void *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyCandidate, wy_candidate_free)

/* Sets the obstacles and the verdict anew, and says whether the wheel fits. */
bool wy_candidate_judge(WyCandidate *candidate, const WyQuestion *question, const WyStack *stack);
WyRejection *wy_candidate_reject(const WyCandidate *candidate);

/* `tags` is the end of a wheel's name, "python-abi-platform". */
bool wy_tags_admit(const char *tags, const WyStack *stack);
bool wy_pin_admits(const char *pin, const WyStack *stack);
/* Drops the tags, or the pins, that exclude the stack. */
void wy_keep_admitting(GPtrArray *values, bool (*admits)(const char *, const WyStack *),
                       const WyStack *stack);

/* The ids of the wheels that its tags, its pins and the audit leave, from the newest version. */
GArray *wy_question_shortlist(const WyQuestion *question);

/* Both fit the stack, and are of one version. */
bool wy_candidate_outranks(const WyCandidate *a, const WyCandidate *b, const WyStack *stack);

WyMatch *wy_candidate_match(const WyCandidate *candidate, const WyQuestion *question,
                            const char *base_url);

/* Fills in `rejected`, `nearest` and `matrix_row`. */
void wy_answer_explain_miss(WyAnswer *answer, const WyQuestion *question);
