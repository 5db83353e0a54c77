/* The state that the parts of a verdict share. */
#pragma once

#include "wheelyard/compat/verdict.h"

typedef struct {
    const WyManifest *manifest;
    const WyStack *stack;
    const WyEvidence *evidence; /* or NULL */
    const WyProfile *profile;   /* or NULL */
    const WyProfile *sibling;   /* only without a profile, and then perhaps NULL too */
    const char *torch;          /* the stack's torch, as sentences name it */
    bool windows;
    WyVerdict *verdict;
} WyJudge;

/* Adds a finding, unless the same sentence is already there, and returns it either way. */
WyFinding *wy_judge_find(WyJudge *judge, WyFindingWeight weight, WyCause cause, const char *part,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Libraries and symbols, resolved as the loader would. */
void wy_judge_linking(WyJudge *judge);
/* The driver and the GPUs. */
void wy_judge_device(WyJudge *judge);
