/* What no table can say: it follows from the profiles, and from all that torch has shipped. */
#pragma once

#include "wheelyard/compat/doctor/diagnosis.h"

/* The symbol that starts the text. The first words of the next lines may be the rest of it. */
char *wy_history_join_symbol(const char *lines);

/* Gives the symptom the history of a symbol of torch, and the causes that follow from it. */
void wy_history_infer(WySymptom *symptom, const char *symbol, WyStringAbi stated,
                      const WyStack *stack, WyProfileSet *profile_set);

/*
 * The CUDA build of torch that the stack's OS, Python and driver can use, and that both specifiers
 * admit. It is the nearest to the stack's torch, and then to `usual_cuda`; without a torch, the
 * newest for that CUDA. NULL if there is none.
 */
WyBuildConfig *wy_torch_choose(const WyStack *stack, const char *torch, const char *cuda,
                               const char *usual_cuda);

/* The major versions of CUDA that the stack's torch may have been built for; NULL if unknown. */
char *wy_torch_cuda_majors(const WyStack *stack);
