/* The libraries that the loader would gather for one binary, just after `import torch`. */
#pragma once

#include "judge.h"

typedef struct {
    const char *name;
    const WyBinary *needed_by;
    char *condition; /* who might yet provide it; NULL if nobody will */
} WyAbsence;

typedef struct {
    const WyBinary *root;
    GPtrArray *members; /* WyBinary: the root, and what it needs from its own wheel */
    bool *torch;        /* for each library of the profile: whether its symbols are visible */
    GPtrArray *trusted; /* names of libraries that will be there, whose exports we do not have */
    GPtrArray *absent;  /* WyAbsence */
} WyScope;

/* A scope for each entry of the wheel. */
GPtrArray *wy_scopes_gather(const WyJudge *judge);

/* Adds the findings of one scope, as if the package could not do without it. */
void wy_judge_scope(WyJudge *judge, const WyScope *scope);

bool wy_scope_lacks(const WyScope *scope, const char *name);
bool wy_scope_lacks_third_party(const WyScope *scope);

/* Whether Python can import it. */
bool wy_is_module(const WyBinary *binary);
/* Whether the package would load it by itself: a module, or a library that no other one needs. */
bool wy_is_entry(const WyManifest *manifest, const WyBinary *binary);

/* Whether one of the binaries has an $ORIGIN path to the folder of this file of site-packages. */
bool wy_origin_leads_to(const GPtrArray *binaries, const char *file);
