/* The coordinator's pages. They are the same for every farm: their scripts read the API. */
#pragma once

#include "wheelyard/util/base/embedded.h"

#include <glib.h>

/* No script or style but our own files, and no way at all for a script to parse text as markup. */
#define WY_SITE_POLICY_BASE                                                                        \
    "default-src 'none'; base-uri 'none'; form-action 'none'; "                                    \
    "require-trusted-types-for 'script'; trusted-types 'none'"
#define WY_SITE_POLICY                                                                             \
    WY_SITE_POLICY_BASE "; script-src 'self'; style-src 'self'; img-src 'self'; "                  \
                        "connect-src 'self'; frame-ancestors 'none'"

/* pages/NAME.html inside the layout that they share; NULL if there is no such page. */
GString *wy_site_page(const char *name);

/* A script, style sheet or image of src/server/web, by its file name; NULL if there is none. */
const WyEmbedded *wy_site_file(const char *name);
