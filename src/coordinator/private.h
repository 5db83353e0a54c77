#pragma once

#include "wheelyard/coordinator/coordinator.h"
#include "wheelyard/http/server.h"
#include "wheelyard/store/pipeline.h"
#include "wheelyard/wire/link.h"

/* The name under which the coordinator does its own stages. */
#define WY_LOCAL_WORKER "coordinator"

struct WyCoordinator {
    uv_loop_t *loop;
    WyCoordinatorOptions options;
    WyCoordinatorAddress address;
    WyApi api;
    WyStore *store;
    WySched *sched;
    WyServer *server;
    char *farm;
    bool attached;   /* it serves one `build` */
    int64_t release; /* and this is its release, once there is one */
    int64_t last_job;
    bool halted, stopped;
    uv_timer_t tick;

    uv_tcp_t listener;
    GPtrArray *links;    /* every connection */
    GHashTable *peers;   /* those that have said hello, by name */
    GHashTable *uploads; /* results whose outputs are on their way, by attempt */
    GHashTable *tasks;   /* its own attempts, by number */
};

/* Tells the scheduler, commits what it decides, and only then acts on it. `result` is the event's.
 */
void wy_coordinator_step(WyCoordinator *c, const WyEvent *event, const WyResult *result);
/* Tells the scheduler of cancelled jobs, which may be NULL, and of new ones. */
void wy_coordinator_catch_up(void *c, const GArray *cancelled_jobs);
/* Halts if the store has failed, and says whether all is well. */
bool wy_coordinator_check(WyCoordinator *c);

/* Workers. Sending to one that is not connected does nothing: the scheduler mends that later. */
void wy_peers_init(WyCoordinator *c);
bool wy_peers_listen(WyCoordinator *c, GError **error);
void wy_peers_send(WyCoordinator *c, const char *worker, const WyMessage *message);
WyLink *wy_peers_link(const WyCoordinator *c, const char *worker);
void wy_peers_stop(WyCoordinator *c);

/* A worker's result counts once each of its outputs is a blob (I3). */
void wy_uploads_init(WyCoordinator *c);
void wy_uploads_begin(WyCoordinator *c, const char *worker, int64_t attempt,
                      const WyResult *result);
void wy_uploads_pulled(WyCoordinator *c, int64_t attempt, const char *problem);
void wy_uploads_forget(WyCoordinator *c, int64_t attempt);

/* Its own attempts. */
void wy_tasks_init(WyCoordinator *c);
void wy_tasks_start(WyCoordinator *c, const WyOrder *order);
void wy_tasks_tick(WyCoordinator *c);
void wy_tasks_drop(WyCoordinator *c, int64_t attempt);
void wy_tasks_stop(WyCoordinator *c);
