/* The order of the wheels that fit a stack: by their flaws, then by version, then by the rest. */
#pragma once

#include "candidate.h"

/* What puts a wheel behind older ones. Each outweighs all those above it together. */
typedef enum {
    WY_FLAW_PRERELEASE = 1 << 0,
    WY_FLAW_UNRELATED = 1 << 1, /* it is unproven, and nothing says that it is for this torch */
    WY_FLAW_UNPROVEN = 1 << 2,
    WY_FLAW_CPU_ONLY = 1 << 3,
    WY_FLAW_OLD_DRIVER = 1 << 4,
    WY_FLAW_OTHER_TORCH = 1 << 5,
} WyFlaw;

/* As in pip, a specifier such as >=2.0rc1 asks for them too. */
bool wy_query_wants_prereleases(const WyQuery *query);

/* Those that are known so far. Judging a wheel further can only add to them. */
unsigned wy_candidate_flaws(const WyCandidate *candidate, const WyQuestion *question);

/* Below zero if `a` comes first. With equal flaws and versions, an unconfirmed wheel does. */
int wy_candidate_compare(const WyCandidate *a, const WyCandidate *b, const WyStack *stack);

/* Why a wheel is behind an older one, whose flaws are `lesser`. */
WyRejection *wy_candidate_pass_over(const WyCandidate *candidate, unsigned lesser);

/* A project's wheels, each of which is judged only as far as it takes to place it. */
typedef struct WyRanking WyRanking;

/* The question is narrowed, and outlives the ranking. */
WyRanking *wy_ranking_new(const WyQuestion *question);
void wy_ranking_free(WyRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyRanking, wy_ranking_free)

/*
 * Removes the first wheel, or gives NULL. If it is confirmed, it is the best that is left. If not,
 * the caller judges it a step further and puts it back, which takes it.
 */
WyCandidate *wy_ranking_take(WyRanking *ranking);
void wy_ranking_put_back(WyRanking *ranking, WyCandidate *candidate, bool fits);

/* Given the first wheel, adds why a few newer ones lost, and the variants that are its equals. */
void wy_ranking_explain(const WyRanking *ranking, const WyCandidate *best, GPtrArray *rejected,
                        GPtrArray *variants);
