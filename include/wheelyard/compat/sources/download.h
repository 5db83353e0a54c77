/*
 * Wheels that were downloaded, which the cache keeps under their hashes so that none comes twice.
 */
#pragma once

#include "wheelyard/compat/sources/link.h"

typedef struct {
    char *path; /* whose last part is the wheel's name */
    char *sha256;
} WyLocalWheel;
WY_DECLARE_RECORD(WyLocalWheel, wy_local_wheel);

typedef struct {
    const char *token, *pin; /* as in a WyHttpRequest */
    bool refresh;            /* a file whose link could not show a change is downloaded again */
} WyDownloadOptions;

/*
 * The file of a link, checked against its hash. A download shows its progress on standard error,
 * and goes on from where an earlier one broke off. A file:// link stays where it is.
 */
WyLocalWheel *wy_wheel_link_fetch(const WyWheelLink *link, WyDownloadOptions options,
                                  GError **error);

/* The Requires-Dist of a link's METADATA, if that is served beside it; else NULL. It is cached. */
GPtrArray *wy_wheel_link_requirements(const WyWheelLink *link);
