/*
 * The users' pages for a place with no coordinator, in one file: the packages, and "Find my wheel"
 * from verdicts that are computed beforehand.
 */
#pragma once

#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/web/settings.h"

/* The page holds its styles, script and answers, so it also works from a disk or as a download. */
#define WY_PICKER_FILE "index.html"

/*
 * The same catalog gives the same bytes. This judges every listed wheel, so it is no work
 * for the event loop (I7). A store opened for reading will do. `links` maps each wheel's sha256 to
 * its escaped URL, absolute or relative to the page. A wheel that it lacks is left out.
 */
GString *wy_picker_render(WyStore *store, WyProfileSet *profile_set, GHashTable *links,
                          const WySiteSettings *settings);
