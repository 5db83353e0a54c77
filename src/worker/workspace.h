/* A worker's own folder in the cache, and the way that it runs attempts there. */
#pragma once

#include "wheelyard/build/runner/attempt.h"
#include "wheelyard/build/runner/worker_config.h"
#include "wheelyard/util/os/system.h"

/* Starts a compile cache's name until the host's is put in front, which a container cannot do. */
#define WY_ON_THIS_HOST ":"

typedef struct WyContainer WyContainer;

typedef struct {
    WyWorkerConfig *config;
    WyCapabilities *capabilities;
    const char *program; /* looked up at the start, as an upgrade may replace the file */
    char *folder;
    GPtrArray *secrets; /* the worker's own, which never leave it */
    WyLock *lock;
    WyContainer *container; /* NULL to run on the machine itself */
} WyWorkspace;

/* Looks at the machine, which takes a moment. Adds the toolkits that it finds to the settings. */
WyCapabilities *wy_worker_detect(WyWorkerConfig *config, GError **error);

/* Takes the settings, claims a folder named after `stem`, and detects the capabilities. */
WyWorkspace *wy_workspace_open(WyWorkerConfig *config, const char *stem, GError **error);
void wy_workspace_close(WyWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyWorkspace, wy_workspace_close)

/* Updates the capabilities' list of cached environments, and says whether it has changed. */
bool wy_workspace_list_warm(const WyWorkspace *workspace);

/* Takes the worker's secrets out of a result. */
void wy_workspace_mask(const WyWorkspace *workspace, WyResult *result);

/* Makes an attempt's folder, with everything but its inputs. */
bool wy_workspace_prepare(const WyWorkspace *workspace, const char *folder, const WyJobSpec *spec,
                          GError **error);

/* A running attempt, watched for silence and for a log that outgrows its limit. */
typedef struct WyRun WyRun;

/* Takes the result. The run is freed once this returns. */
typedef void (*WyRunEnded)(WyResult *result, void *context);

/* Fails at once, or calls back exactly once. */
WyRun *wy_run_start(uv_loop_t *loop, const WyWorkspace *workspace, const char *folder,
                    const WyJobSpec *spec, WyRunEnded ended, void *context, GError **error);
void wy_run_kill(WyRun *run);

/* Puts the program where an image can run it, under `folder`. */
WyContainer *wy_container_new(const WyWorkerConfig *config, const char *folder, GError **error);
void wy_container_free(WyContainer *container);
/* The cache folder of the attempts in it. */
const char *wy_container_cache(const WyContainer *container);
/* The words that run `program ACTION FOLDER` in a container of this name; and that end it. */
GPtrArray *wy_container_command(const WyContainer *container, const char *name, const char *action,
                                const char *folder);
GPtrArray *wy_container_removal(const WyContainer *container, const char *name);
