/* What facts.c and built_in_facts.c share. */
#pragma once

#include "facts.h"

/* Works out the fact, if it is one that the program gives. */
typedef void (*WyFactReader)(WyFacts *facts, const char *name);

/* What the facts of all errors in a paste share, so that the text is searched once for each. */
typedef struct {
    const WyDiagnosis *diagnosis;
    WyFactReader read_built_in;
    GHashTable *found;             /* by pattern; NULL if it has no hit */
    GHashTable *packages, *wheels; /* NULL until they are needed */
} WyFactsOfPaste;

struct WyFacts {
    WyFactsOfPaste *paste;
    GHashTable *values;   /* NULL for what is unknown, or is being worked out */
    GHashTable *commands; /* the names of those that are already fit for a shell */
};

const char *wy_facts_text(const WyFacts *facts);
/* Takes the value, and keeps it unless the fact already has one. */
void wy_facts_put(WyFacts *facts, const char *name, char *value);
WyFacts *wy_facts_start(const WyDiagnosis *diagnosis, WyFactReader read_built_in);
