/* The wheel of the catalog that covers a stack or, if there is none, what would change that. */
#pragma once

#include "wheelyard/store/catalog.h"

typedef struct {
    char *wheel, *url, *sha256;
    WyVerdictKind verdict;
    GPtrArray *reasons, *notes, *unchecked; /* the verdict's */
    WyEvidence *evidence;
    GPtrArray *imports;      /* its top-level modules */
    GPtrArray *requirements; /* what to give an installer: the wheel, then torch as it is */
    char *torch_backend;     /* the build of torch that goes with it, if PyPI's is another */
    char *install, *install_uv, *pyproject;
} WyMatch;
WY_DECLARE_RECORD(WyMatch, wy_match);

typedef struct {
    char *wheel;
    GPtrArray *reasons;
} WyRejection;
WY_DECLARE_RECORD(WyRejection, wy_rejection);

typedef struct {
    char *part, *from, *to;
} WyChange;
WY_DECLARE_RECORD(WyChange, wy_change);

typedef struct {
    char *wheel;
    WyVerdictKind verdict; /* once the changes are made */
    GPtrArray *changes;    /* WyChange */
    char *advice;          /* the same, as a sentence */
} WyNearest;
WY_DECLARE_RECORD(WyNearest, wy_nearest);

typedef struct {
    char *project;
    WyMatch *match;
    GPtrArray *rejected; /* WyRejection: a few near wheels; with a match, newer ones that failed */
    WyNearest *nearest;  /* with no match: the smallest change to the stack that gives one */
    char *matrix_row;    /* with no match: the entry of `include` that would build one */
    GPtrArray *notes;
} WyAnswer;
WY_DECLARE_RECORD(WyAnswer, wy_answer);

/*
 * Drops yanked wheels, those whose tags or torch pin exclude the stack and those that failed their
 * smoke test on it, and ranks what is not incompatible by version, verdict and build tag. A
 * published wheel's URL starts with `base_url` or, if that is NULL, names its file in the state
 * folder.
 */
WyAnswer *wy_which(WyStore *store, WyShelf *shelf, const char *project, const WyStack *stack,
                   const char *base_url);

/* The same among the wheels of one variant of a package that has axes of its own. */
WyAnswer *wy_which_variant(WyStore *store, WyShelf *shelf, const char *project, const char *variant,
                           const WyStack *stack, const char *base_url);

/* The wheels of the catalog that load on `from`, but would not on `to`: WyRejection. */
GPtrArray *wy_which_would_break(WyStore *store, WyShelf *shelf, const WyProfile *from,
                                const WyProfile *to);
