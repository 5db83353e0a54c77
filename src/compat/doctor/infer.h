/* What follows from an error, given the rest of its paste, the stack and the profiles. */
#pragma once

#include "signature.h"

/* CAUSE(GLIBC) is the set of that one cause. */
#define CAUSE(name) WY_CAUSES(WY_CAUSE_##name)

typedef struct {
    const char *text; /* the whole paste */
    const WyStack *stack;
    WyProfileSet *profile_set;
    const WyHit *hit;
    const char *traceback; /* what leads up to the hit */
} WyErrorMatch;

/* Each sets the symptom's causes, and may say more in its meaning. Group 1 is what is missing. */
void wy_infer_from_symbol(WySymptom *symptom, const WyErrorMatch *match);
void wy_infer_from_library(WySymptom *symptom, const WyErrorMatch *match);

/* If torch was loading itself, no extension is at fault. Says whether it was. */
bool wy_infer_from_importer(WySymptom *symptom, const WyErrorMatch *match);

/* Drops the causes that the stack rules out. */
void wy_infer_from_stack(WySymptom *symptom, const WyStack *stack);
/* Decides among the causes, if the paste also shows what the binary was built for. */
void wy_infer_from_build(WySymptom *symptom, const WyErrorMatch *match);

/* The path of the binary that has the undefined symbol, or NULL. */
char *wy_error_match_binary(const WyErrorMatch *match);
/* The top-level module at fault, by that path or else by the traceback; or NULL. */
char *wy_error_match_module(const WyErrorMatch *match);
