/*
 * Pools start workers on a cluster while jobs wait for them. The workers exit when they are idle.
 * Each has a token of its own, which lasts as long as its job on the cluster. Nothing here makes
 * the event loop wait for a cluster (I7).
 */
#pragma once

#include "wheelyard/server/api/api.h"
#include "wheelyard/server/pools/config.h"
#include "wheelyard/server/scheduler/scheduler.h"

#include <uv.h>

/* What pools need of their coordinator. All of it must outlive them. */
typedef struct {
    uv_loop_t *loop;
    WyStore *store;
    const WyScheduler *scheduler;
    const char *farm;    /* its id, which marks its jobs on a cluster that it shares */
    const char *program; /* the coordinator's own */
    const char *address; /* HOST:PORT, for the workers */
    const char *pin;     /* for their tokens */

    /* False once the store has failed, after which nothing that it said may be acted on. */
    bool (*is_well)(void *context);
    bool (*is_connected)(void *context, const char *worker);
    /* The worker's token has been revoked, so it will not come back. */
    void (*retired)(void *context, const char *worker, bool evicted);
    void *context;
} WyPoolHost;

typedef struct WyPools WyPools;

/* Adds a WyPoolReport for each WyPoolConfig to `reports`, and keeps those up to date. */
WyPools *wy_pools_start(const WyPoolHost *host, const GPtrArray *configs, GPtrArray *reports);
void wy_pools_tick(WyPools *pools);
/* The workers go on, for the next coordinator. Free the pools once the loop has run dry. */
void wy_pools_stop(WyPools *pools);
void wy_pools_free(WyPools *pools);
