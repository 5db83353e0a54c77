/* The libraries that the loader would gather for one binary, just after `import torch`. */
#pragma once

#include "judge.h"

typedef struct {
    const char *name;
    const WyBinary *needed_by;
} WyAbsence;

typedef struct {
    const WyBinary *root;
    GPtrArray *members; /* WyBinary: the root, and what it needs from its own wheel */
    bool *torch;        /* for each library of the profile: whether its symbols are in reach */
    GPtrArray *trusted; /* names of libraries that will be there, whose exports we do not have */
    GPtrArray *absent;  /* WyAbsence */
} WyScope;

/* A scope for each library of the wheel that no other one needs. */
GPtrArray *wy_scopes_gather(const WyJudge *judge);

/* The member that goes by this name, or NULL. */
const WyBinary *wy_scope_member(const WyScope *scope, const char *name);
bool wy_scope_lacks(const WyScope *scope, const char *name);
/* Whether a member's $ORIGIN path leads to the folder of this file under site-packages. */
bool wy_scope_origin_leads_to(const WyScope *scope, const char *file);
