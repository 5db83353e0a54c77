/* All the wheels that fit a stack, for whoever must answer as `which` would, but later. */
#pragma once

#include "wheelyard/compat/resolver/which.h"

typedef struct {
    const WyWheel *wheel;
    const WyManifest *summary;
} WyOffered;

typedef struct {
    /* Asked before a wheel is judged, and after all that outrank it for certain were visited. */
    bool (*wants)(const WyOffered *offered, void *context);
    /* `wheels` has an item for each of the match's. */
    void (*visit)(const WyMatch *match, const WyOffered *wheels, void *context);
    void *context;
} WyFitVisitor;

/*
 * Visits them from the best. A GPU, a driver or a glibc that is added to the stack can rule wheels
 * out, and a doubt about the driver puts a wheel behind all but those for another torch. The order
 * is otherwise the same.
 */
void wy_ranking_visit(WyStore *store, WyProfileSet *profile_set, const char *project,
                      const WyStack *stack, const WyFitVisitor *visitor);
