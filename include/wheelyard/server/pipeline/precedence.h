/* The files in a channel that an installer could take instead of a cell's wheel. */
#pragma once

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/db/releases.h"

/*
 * The other files of the same version that its channel lists for this build configuration. A
 * variant is asked for by its label, so it has no rival in another. Only id, filename, tags, build
 * and origin are set.
 */
GPtrArray *wy_precedence_rivals(WyStore *store, const char *filename, const WyBuildConfig *config);

/* If installers would not take a published cell's wheel, says so in its report (I8). */
void wy_precedence_review(WyStore *store, WyCellReport *report);
