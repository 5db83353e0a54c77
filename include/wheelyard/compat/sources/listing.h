/* The wheels that a source lists for a project, which are kept in the cache. */
#pragma once

#include "wheelyard/compat/sources/link.h"
#include "wheelyard/compat/sources/table.h"

typedef struct {
    char *place;      /* where it is from, as a user may be shown it */
    GPtrArray *links; /* WyWheelLink */
    bool found;       /* the source has a page for the project, if only of sdists */
    char *caveat;     /* why it may be out of date or incomplete; or NULL */
    char *etag;
    int64_t read_at; /* in seconds since the epoch */
} WyListing;
WY_DECLARE_RECORD(WyListing, wy_listing);

typedef struct {
    const WyWheelSource *source;
    const char *project;
    const char *torch, *cuda; /* for the placeholders of its URL */
    bool refresh;             /* ask the source even if the cache is fresh */
} WyListingRequest;

/*
 * A source that cannot be read is an error only if the cache has nothing from it. With
 * WHEELYARD_MIRROR=URL, a public https://HOST/PATH is read from, and linked as, URL/HOST/PATH.
 */
WyListing *wy_listing_get(const WyListingRequest *request, GError **error);
