/* The pages of the simple repository API: PEP 503, 592, 658, 691, 700 and 714. */
#pragma once

#include "wheelyard/server/db/catalog.h"

typedef enum {
    WY_SIMPLE_HTML, /* text/html */
    WY_SIMPLE_V1_HTML,
    WY_SIMPLE_V1_JSON,
    WY_SIMPLE_UNACCEPTABLE,
} WySimpleFormat;

/* The form that an Accept header, which may be NULL, likes best. */
WySimpleFormat wy_simple_negotiate(const char *accept);
const char *wy_simple_content_type(WySimpleFormat format);

/* A list of folders: a channel's projects, or the channels themselves. */
GString *wy_simple_folders(const char *title, const GPtrArray *names, WySimpleFormat format);
/* A project's page, with links to files that lie beside it. */
GString *wy_simple_project(const char *project, const GPtrArray *wheels, WySimpleFormat format);
/* The same in HTML. Unless it is NULL, `urls` maps each wheel's sha256 to where it is instead. */
GString *wy_simple_project_at(const char *project, const GPtrArray *wheels, GHashTable *urls);
