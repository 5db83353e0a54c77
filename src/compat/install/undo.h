/* What it takes to put an environment back as it was before a plan, with no network. */
#pragma once

#include "wheelyard/compat/install/install.h"

typedef struct WyUndo WyUndo;

/* Copies aside every file that the plan could remove or overwrite. */
WyUndo *wy_undo_new(const WyInstallPlan *plan, const WyProbe *probe, GError **error);
/* Removes the copies, unless they could not be put back. */
void wy_undo_free(WyUndo *undo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyUndo, wy_undo_free)

/*
 * `sites` are the environment's as they are now, since an installer may have made the user's own.
 */
bool wy_undo_apply(WyUndo *undo, const GPtrArray *sites, GError **error);
