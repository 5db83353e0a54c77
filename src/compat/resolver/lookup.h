/* Downloads one project's public wheels in turn, and judges each, until one fits. */
#pragma once

#include "preference.h"
#include "wheelyard/compat/resolver/memory_catalog.h"
#include "wheelyard/compat/sources/search.h"

/* A wheel that was downloaded and read. */
typedef struct {
    const WyPublicWheel *listed;
    WyWheel *wheel;             /* the catalog's own */
    const WyManifest *manifest; /* likewise */
} WyFetchedWheel;

typedef struct {
    const WySourceChoice *choice;
    GHashTable *failed;
    WyQuestion question;
    WyWanted wanted;
    WyMemoryCatalog *catalog;
    WySearch *search;
    GArray *fetched;     /* WyFetchedWheel */
    GPtrArray *tried;    /* the WyWheelSource of each wheel that was tried */
    GPtrArray *rejected; /* WyRejection */
    GError *unfetched;   /* the first download that failed */
    guint skipped;       /* wheels whose names fit, and that were left untried */
    guint doubtful;      /* wheels that may fit, and may not */
    bool hopeless;       /* torch itself cannot use the GPU or the driver */
    WyCandidate *best;
} WyLookup;

/* The arguments are those of wy_which_public(), and outlive the lookup. */
WyLookup *wy_lookup_new(const WySourceChoice *choice, WyProfileSet *profile_set, WyQuery query,
                        const WyStack *stack, GHashTable *failed);
void wy_lookup_free(WyLookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyLookup, wy_lookup_free)

/* Tries the wheels whose names fit the stack. */
void wy_lookup_try_near(WyLookup *lookup);
/*
 * If none did, tries a few that are named for other stacks. One may fit after all. If not, this
 * gives the smallest change to the stack that makes one of them fit, or NULL.
 */
WyNearest *wy_lookup_try_far(WyLookup *lookup);
