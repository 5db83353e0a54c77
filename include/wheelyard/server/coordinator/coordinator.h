/* The coordinator on an event loop: the store, the scheduler, the workers' links and HTTP. */
#pragma once

#include "wheelyard/server/api/api.h"
#include "wheelyard/server/coordinator/config.h"

#include <uv.h>

typedef struct WyCoordinator WyCoordinator;

/* What the state folder's "address" file holds while a coordinator runs there. */
typedef struct {
    char *http, *https; /* URLs; the second may be NULL */
    char *workers;      /* HOST:PORT; NULL for `wheelyard build`, which takes no other worker */
} WyCoordinatorAddress;
WY_DECLARE_RECORD(WyCoordinatorAddress, wy_coordinator_address);

typedef struct {
    const char *state;
    const char *program; /* runs its own stages as `program attempt FOLDER` */
    struct sockaddr_storage http;
    /*
     * With no address for workers it serves one `build`: it runs only the release that it is told
     * to, and ends a job that its one worker cannot do instead of letting it wait.
     */
    struct sockaddr_storage workers;
    bool any_worker_port; /* if that one is in use */
    /* Called if the store fails, after which it decides nothing more. Stop it then. */
    void (*failed)(void *context, const GError *error);
    void *context;
    const WyFarmConfig *config; /* NULL reads the state folder's */
} WyCoordinatorOptions;

/* If this fails, the loop may still have handles to close. */
WyCoordinator *wy_coordinator_start(uv_loop_t *loop, const WyCoordinatorOptions *options,
                                    GError **error);

const WyCoordinatorAddress *wy_coordinator_address(const WyCoordinator *coordinator);
const WyApi *wy_coordinator_api(const WyCoordinator *coordinator);

/* Takes a socket that is connected to a worker. */
void wy_coordinator_adopt(WyCoordinator *coordinator, uv_os_sock_t socket);
void wy_coordinator_run_release(WyCoordinator *coordinator, int64_t release);

/* Workers keep building, and report to its next start. The loop then runs dry. */
void wy_coordinator_stop(WyCoordinator *coordinator);
void wy_coordinator_free(WyCoordinator *coordinator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyCoordinator, wy_coordinator_free)

/* The main() of the child that does a snapshot, a stamp or an audit. */
int wy_coordinator_attempt(const char *folder);
