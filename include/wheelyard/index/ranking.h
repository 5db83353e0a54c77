/* All the wheels that fit a stack, for whoever must answer as `which` would, but later. */
#pragma once

#include "wheelyard/index/which.h"

typedef struct {
    /* Asked before a wheel is judged, and after every newer version has been visited. */
    bool (*wants)(const WyWheel *wheel, const WyManifest *outline, void *context);
    void (*visit)(const WyWheel *wheel, const WyManifest *manifest, const WyMatch *match,
                  void *context);
    void *context;
} WyFitVisitor;

/*
 * Visits them from the best. A GPU, a driver or a glibc that is added to the stack can only rule
 * wheels out, so `which` then answers with the first that is left.
 */
void wy_ranking_visit(WyStore *store, WyShelf *shelf, const char *project, const WyStack *stack,
                      const WyFitVisitor *visitor);
