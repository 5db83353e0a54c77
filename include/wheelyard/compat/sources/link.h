/* Wheels as pages link to them: PEP 503 and 691 project pages, and find-links pages. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef struct {
    char *filename;
    char *url;             /* with no fragment */
    char *hash;            /* what is promised, as wy_url_hash() gives it; or NULL */
    int64_t size;          /* 0 if it is not known */
    char *uploaded;        /* text that changes when the file is replaced; or NULL */
    char *requires_python; /* or NULL */
    bool has_metadata;     /* its METADATA is served beside it (PEP 658) */
} WyWheelLink;
WY_DECLARE_RECORD(WyWheelLink, wy_wheel_link);

WyWheelLink *wy_wheel_link_at(const char *url);

/*
 * The wheels that a page links to, and has not yanked: WyWheelLink. With a project, which may be
 * NULL, only its own, and the page may also be an index's root.
 */
GPtrArray *wy_wheel_links_read(const char *url, const char *project, GError **error);
