/*
 * The folder and the variables of a cell's last stage on a worker, saved for `wheelyard shell`
 * until the cell passes its smoke test there. That includes a build that passed: its audit may yet
 * fail.
 */
#pragma once

#include "wheelyard/protocol/job.h"
#include "wheelyard/util/os/system.h"

/* The oldest go first. */
#define WY_MAX_SAVED_FAILURES 16
#define WY_MAX_SAVED_BUILDS 4
#define WY_MAX_SAVED_COPIES 2 /* of either kind, with a copy of torch where others have links */

typedef struct {
    char *project, *cell;
    WyStage stage;
    char *reason;    /* why the stage failed; NULL for a build that passed */
    int64_t kept_at; /* when it was saved, in microseconds since 1970 */
    char *root;      /* the entry of the cache */
    char *folder;    /* where the stage ran its commands */
    GHashTable *env;
    bool has_copy;
} WySavedWorkspace;
WY_DECLARE_RECORD(WySavedWorkspace, wy_saved_workspace);

/*
 * Moves `work` into the cache, in place of what the same cell left there before. `folder` and the
 * paths in `env` follow it. It keeps nothing while a shell is open on the older one.
 */
void wy_saved_workspace_save(const WyJobSpec *spec, const char *reason, const char *work,
                             const char *folder, GHashTable *env);

/* Removes what an earlier attempt left of the job's cell. */
void wy_saved_workspace_discard(const WyJobSpec *spec);

/* All of them, from the newest to the oldest. */
GPtrArray *wy_saved_workspace_list(void);

/* Keeps it from being removed or replaced. */
WyLock *wy_saved_workspace_hold(const WySavedWorkspace *saved, GError **error);
