/* The pages for a browser. Only their frame differs between farms: their scripts read the API. */
#pragma once

#include "wheelyard/server/web/settings.h"
#include "wheelyard/util/base/embedded.h"

/* No script or style but our own files, and no way at all for a script to parse text as markup. */
#define WY_SITE_POLICY_BASE                                                                        \
    "default-src 'none'; base-uri 'none'; form-action 'none'; "                                    \
    "require-trusted-types-for 'script'; trusted-types 'none'"
#define WY_SITE_POLICY                                                                             \
    WY_SITE_POLICY_BASE "; script-src 'self'; style-src 'self'; img-src 'self'; "                  \
                        "connect-src 'self'; frame-ancestors 'none'"

/*
 * One of the coordinator's pages, by the name of its file. `settings` may be NULL, here and below.
 */
GString *wy_site_page(const WySiteSettings *settings, const char *name);

/*
 * NAME.html with each {{slot}} filled: from `markup`, which maps slots to HTML; else with a part of
 * the settings; else with the file of that name. What is put in is never searched for slots.
 */
GString *wy_site_render(const WySiteSettings *settings, const char *name, GHashTable *markup);

/* A script, style sheet or image of src/server/web, by its file name; NULL if there is none. */
const WyEmbedded *wy_site_file(const char *name);
