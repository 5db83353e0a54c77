/*
 * One project's wheels across its sources, from the most promising. A source is read when needed.
 */
#pragma once

#include "wheelyard/compat/sources/shortlist.h"

/* Where to look. */
typedef struct {
    const WySourceTable *table;
    const GPtrArray *named;   /* WyWheelSource: the user's own, which come first */
    const GPtrArray *trusted; /* the third parties that the user has agreed to, in any case */
    bool refresh;
} WySourceChoice;

/* Whether the publisher is among the names. */
bool wy_publisher_is_among(const char *publisher, const GPtrArray *names);

typedef struct WySearch WySearch;

/* What the sources have said so far. */
typedef struct {
    GPtrArray *places;   /* those that were read */
    GPtrArray *caveats;  /* sentences on those that could not be read in full */
    guint asked, failed; /* sources */
    guint listed;        /* wheels, for any stack */
    bool found;          /* a source knows the project */
} WySearchReport;

/* `project` is normalised. The arguments outlive the search. */
WySearch *wy_search_new(const WySourceChoice *choice, const char *project, const WyWanted *wanted);
void wy_search_free(WySearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySearch, wy_search_free)

/* The next wheel whose name, and whose METADATA where that is served, fit the stack; or NULL. */
const WyPublicWheel *wy_search_next(WySearch *search);
/* Then those that do not, from the nearest, and only one for each stack that is named. */
const WyPublicWheel *wy_search_next_far(WySearch *search);

const WySearchReport *wy_search_report(const WySearch *search);
