/* "Find my wheel" for a place with no coordinator, from verdicts that are computed beforehand. */
#pragma once

#include "wheelyard/server/db/catalog.h"

/* The page holds its styles, script and answers, so it also works from a disk or as a download. */
#define WY_PICKER_FILE "index.html"

/* A published wheel's URL, escaped, with no fragment: absolute, or relative to the page. NULL
 * leaves the wheel out. The caller frees it. */
typedef char *(*WyLocator)(const WyWheel *wheel, void *context);

/*
 * The same catalog gives the same bytes. This judges every listed wheel, so it is no work
 * for the event loop (I7). A store opened for reading will do.
 */
GString *wy_picker_page(WyStore *store, WyProfileSet *profile_set, WyLocator locate, void *context);
