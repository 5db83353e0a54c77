/*
 * What the coordinator's files share. Each file calls only those that are declared before it here.
 * Uploads and local attempts never call the scheduler: they queue results for the loop to take.
 */
#pragma once

#include "wheelyard/protocol/connection.h"
#include "wheelyard/server/alerts/alerter.h"
#include "wheelyard/server/catalog/cached_verdicts.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/server/http/server.h"
#include "wheelyard/server/pipeline/dispatch.h"
#include "wheelyard/server/pools/pools.h"
#include "wheelyard/server/publish/publisher.h"

/* The name under which the coordinator does its own stages. */
#define WY_LOCAL_WORKER "coordinator"

typedef struct WyCompileCache WyCompileCache;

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
    WySyncSchedule *schedule; /* or NULL */
    WyAlerter *alerter;       /* NULL for a `build` */
    WyVerdictRefresher *refresher;
    WyCompileCache *compile_cache;
    char *farm;
    bool attached; /* it serves one `build` */
    bool halted, stopped;

    uv_timer_t tick;
    uv_prepare_t turn;
    uv_idle_t busy; /* keeps the loop from sleeping while results wait */
    uint64_t next_gc, next_trim, busy_ns;
    uint64_t next_expiry; /* after a long stall, no lease runs out before then */

    WyServer *server;
    WyIdentity *identity;
    uv_tcp_t listener;
    bool on_loopback; /* that listener is */

    GHashTable *links;          /* the set of every connection */
    GQueue unauthenticated;     /* those that have yet to say hello, oldest first */
    GHashTable *peers;          /* those that have been welcomed, by name */
    GHashTable *uploads;        /* results whose outputs are on their way, by attempt */
    GQueue upload_queue;        /* those whose next step is due */
    GHashTable *local_attempts; /* by number */
    GQueue results;             /* WyQueuedResult */
    WyPools *pools;             /* NULL for a `build` */
};

/* A worker's connection. */
typedef struct {
    WyCoordinator *c;
    WyLink *link;
    GList *waiting; /* its place among the unauthenticated */

    /* Once it has been welcomed. */
    char *name, *instance;
    char *token_name; /* the name of its token; NULL if it needed none */
    bool leaving;
} WyPeer;

/* An attempt's result that the scheduler has yet to hear of. Its outputs are blobs already (I3). */
typedef struct {
    char *worker;
    int64_t attempt;
    WyResult *result;
} WyQueuedResult;

/* state.c */

/* Decides nothing more from now on, and reports the first such error. */
void wy_coordinator_halt(WyCoordinator *c, const GError *error);
/* Halts if the store has failed, and says whether all is well. */
bool wy_coordinator_check(WyCoordinator *c);
/* Takes the result. */
void wy_coordinator_queue_result(WyCoordinator *c, const char *worker, int64_t attempt,
                                 WyResult *result);
void wy_queued_result_free(void *queued);
/* NULL if the worker is not connected. */
WyLink *wy_workers_link(const WyCoordinator *c, const char *worker);
/* Does nothing if the worker is not connected. The scheduler makes up for that when it rejoins. */
void wy_workers_send(WyCoordinator *c, const char *worker, const WyMessage *message);

/* uploads.c */

void wy_uploads_init(WyCoordinator *c);
void wy_uploads_begin(WyCoordinator *c, const char *worker, int64_t attempt,
                      const WyResult *result);
void wy_uploads_pulled(WyCoordinator *c, int64_t attempt, const GError *problem);
/* Takes the next step of one upload, which may queue its result. False if no step was due. */
bool wy_uploads_advance(WyCoordinator *c);
void wy_uploads_tick(WyCoordinator *c);
void wy_uploads_forget(WyCoordinator *c, const char *worker, int64_t attempt);

/* compile_cache.c */

WyCompileCache *wy_compile_cache_new(WyCoordinator *c);
/* Takes a worker's get or put, and replies to it, at once or later. */
void wy_compile_cache_ask(WyCompileCache *cache, const char *worker, const WyMessage *message);
void wy_compile_cache_free(WyCompileCache *cache);

/* local_attempts.c */

void wy_local_attempts_init(WyCoordinator *c);
void wy_local_attempts_start(WyCoordinator *c, const WyJobSpec *spec);
void wy_local_attempts_tick(WyCoordinator *c);
void wy_local_attempts_drop(WyCoordinator *c, int64_t attempt);
void wy_local_attempts_stop(WyCoordinator *c);

/* decisions.c */

/* Gives the scheduler an event or NULL, commits its decisions, and then acts on them. */
void wy_coordinator_step(WyCoordinator *c, const WyEvent *event);

/* workers.c */

WyLink *wy_workers_new_link(WyCoordinator *c);
/* Acts on the token that has been revoked, or the worker that has been drained or resumed. */
void wy_workers_review(WyCoordinator *c, const WyApiChange *change);
void wy_workers_stop(WyCoordinator *c);

/* pools.c */

/* Once the listeners are open. */
void wy_coordinator_start_pools(WyCoordinator *c);

/* listeners.c */

/* Close them even if opening has failed. */
bool wy_listeners_open(WyCoordinator *c, GError **error);
void wy_listeners_close(WyCoordinator *c);
