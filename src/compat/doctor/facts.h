/*
 * What rules test and what commands are filled in with: named strings, such as "torch" or "pip",
 * each worked out when it is first asked for. Most are defined in data/doctor-facts.yaml.
 */
#pragma once

#include "tables.h"

typedef struct WyFacts WyFacts;

/* Those of the diagnosis's text, stack and interpreter, which must outlive them. */
WyFacts *wy_facts_new(const WyDiagnosis *diagnosis);
/* The same paste, with the facts of one of its errors. */
WyFacts *wy_facts_with(const WyFacts *paste, GHashTable *given);
void wy_facts_free(WyFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyFacts, wy_facts_free)

/* NULL if it is not known. */
const char *wy_facts_get(WyFacts *facts, const char *name);
bool wy_facts_meet(WyFacts *facts, const WyConditions *conditions);

/* Replaces each {name}. NULL if one is not known. */
char *wy_facts_fill(WyFacts *facts, const char *sentence);
/* The same for the user's shell. A fact that no quoting makes harmless there counts as unknown. */
char *wy_facts_fill_command(WyFacts *facts, const char *command);
