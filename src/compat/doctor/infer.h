/* What follows from an error, given the rest of its paste, the stack and the profiles. */
#pragma once

#include "signature.h"

/* CAUSE(GLIBC) is the set of that one cause. */
#define CAUSE(name) WY_CAUSES(WY_CAUSE_##name)

typedef struct {
    const char *text; /* the whole paste */
    const WyStack *stack;
    WyShelf *shelf;
    const WyHit *hit;
    const char *traceback; /* what leads up to the hit */
} WyClue;

/* Each sets the symptom's causes, and may say more in its meaning. Group 1 is what is missing. */
void wy_infer_from_symbol(WySymptom *symptom, const WyClue *clue);
void wy_infer_from_library(WySymptom *symptom, const WyClue *clue);

/* If torch was loading itself, no extension is at fault. Says whether it was. */
bool wy_infer_from_importer(WySymptom *symptom, const WyClue *clue);

/* Drops the causes that the stack rules out. */
void wy_infer_from_stack(WySymptom *symptom, const WyStack *stack);
/* Decides among the causes, if the paste also shows what the binary was built for. */
void wy_infer_from_build(WySymptom *symptom, const WyClue *clue);

/* The path of the binary that has the undefined symbol, or NULL. */
char *wy_clue_binary(const WyClue *clue);
/* The top-level module at fault, by that path or else by the traceback; or NULL. */
char *wy_clue_module(const WyClue *clue);
