/*
 * Where requests wait for their routes. Each kind has its own queue and threads, so that many of
 * one kind delay no other, and no more are in memory at once than it has threads. Each thread reads
 * through a connection of its own. Changes go to the coordinator's loop, the one writer (I5).
 */
#pragma once

#include "wheelyard/server/api/api.h"

#include <uv.h>

typedef struct WyQueues WyQueues;
typedef struct WyQueued WyQueued;

struct WyQueued {
    WyRequestKind kind;
    void (*run)(WyQueued *item, const WyApi *api); /* on another thread */
    void (*done)(WyQueued *item);                  /* on the server's loop, even if it never ran */
};

/* `api` is for changes, which run on `writer`. Neither loop may be running on another thread. */
WyQueues *wy_queues_start(uv_loop_t *writer, uv_loop_t *server, const WyApi *api, GError **error);

/* From the server's loop. False if the queue is full, or has stopped. */
bool wy_queues_add(WyQueues *queues, WyQueued *item);

/* From the writer's loop: gives the threads a new copy of the API's `live`. */
void wy_queues_refresh(WyQueues *queues);

/*
 * From the writer's loop, once the server's thread has ended. A later turn waits for what is
 * running, hands every item back, and calls `stopped`. Free it once the server's loop has run dry.
 */
void wy_queues_stop(WyQueues *queues, void (*stopped)(void *context), void *context);
void wy_queues_free(WyQueues *queues);
