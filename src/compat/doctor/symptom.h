/* Applies the rules to a paste. */
#pragma once

#include "wheelyard/compat/doctor/diagnosis.h"

/* Every error that a rule finds in the diagnosis's text, from the gravest. */
void wy_symptoms_find(WyDiagnosis *diagnosis, WyProfileSet *profile_set);
/* An error's line for people. One that is too long loses its paths' folders before its words. */
char *wy_symptom_quote(const char *line);
