/* What the coordinator's files share. */
#pragma once

#include "wheelyard/protocol/connection.h"
#include "wheelyard/server/catalog/cached_verdicts.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/server/http/server.h"
#include "wheelyard/server/pipeline/dispatch.h"
#include "wheelyard/server/publish/publisher.h"

/* The name under which the coordinator does its own stages. */
#define WY_LOCAL_WORKER "coordinator"

struct WyCoordinator {
    uv_loop_t *loop;
    WyCoordinatorOptions options;
    WyFarmConfig *config;
    WyCoordinatorAddress address;
    WyApi api;
    WyLive live;
    WyStore *store;
    WyDispatcher dispatcher;
    WyPublisher *publisher;
    WyVerdictRefresher *refresher;
    char *farm;
    bool attached; /* it serves one `build` */
    bool halted, stopped;

    uv_timer_t tick;
    uv_prepare_t turn;
    uint64_t next_gc, next_trim, busy_ns;
    uint64_t next_expiry; /* after a long stall, no lease runs out before then */

    WyServer *server;
    WyIdentity *identity;
    uv_tcp_t listener;
    bool on_loopback; /* that listener is */

    GHashTable *links;   /* the set of every connection */
    GQueue strangers;    /* those that have yet to say hello, oldest first */
    GHashTable *peers;   /* those that have been welcomed, by name */
    GHashTable *uploads; /* results whose outputs are on their way, by attempt */
    GQueue upload_line;  /* those whose next step is due */
    uv_idle_t upload_turns;
    GHashTable *tasks; /* its own attempts, by number */
    GPtrArray *pools;
};

/* Takes a step of the ledger, with an event or NULL, and acts on what was decided. */
void wy_coordinator_step(WyCoordinator *c, const WyEvent *event);
/* Halts if the store has failed, and says whether all is well. */
bool wy_coordinator_check(WyCoordinator *c);

/* Close them even if opening has failed. */
bool wy_listeners_open(WyCoordinator *c, GError **error);
void wy_listeners_close(WyCoordinator *c);

/* Workers. Sending to one that is not connected does nothing: the scheduler mends that later. */
WyLink *wy_workers_new_link(WyCoordinator *c);
void wy_workers_send(WyCoordinator *c, const char *worker, const WyMessage *message);
WyLink *wy_workers_link(const WyCoordinator *c, const char *worker);
/* Acts on the token that has been revoked, or the worker that has been drained or resumed. */
void wy_workers_review(WyCoordinator *c, const WyApiChange *change);
void wy_workers_stop(WyCoordinator *c);

/* A worker's result counts once each of its outputs is a blob (I3). */
void wy_uploads_init(WyCoordinator *c);
void wy_uploads_begin(WyCoordinator *c, const char *worker, int64_t attempt,
                      const WyResult *result);
void wy_uploads_pulled(WyCoordinator *c, int64_t attempt, const GError *problem);
void wy_uploads_tick(WyCoordinator *c);
void wy_uploads_stop(WyCoordinator *c);
void wy_uploads_forget(WyCoordinator *c, const char *worker, int64_t attempt);

/* Its own attempts. */
void wy_local_attempts_init(WyCoordinator *c);
void wy_local_attempts_start(WyCoordinator *c, const WyJobSpec *spec);
void wy_local_attempts_tick(WyCoordinator *c);
void wy_local_attempts_drop(WyCoordinator *c, int64_t attempt);
void wy_local_attempts_stop(WyCoordinator *c);

/* Slurm. `name` is the pool of a worker that has joined, or NULL. */
void wy_slurm_init(WyCoordinator *c);
void wy_slurm_joined(WyCoordinator *c, const char *name, const WyCapabilities *capabilities);
void wy_slurm_tick(WyCoordinator *c);
void wy_slurm_stop(WyCoordinator *c);
