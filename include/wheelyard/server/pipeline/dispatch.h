/* The scheduler's side of the store: its decisions become rows, and rows become its events. */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

typedef struct {
    WyStore *store;
    WyScheduler *sched;
    int64_t release;  /* the only one to run; 0 for all, or -1 for none */
    bool gives_up;    /* a job that no worker can run is ended, instead of left waiting */
    int64_t last_job; /* the newest that the scheduler has been told of */
} WyDispatcher;

/*
 * Tells the scheduler an event, which may be NULL, and then of every job that the store has opened
 * or closed, until it has no more to decide. All that is one transaction. Returns the decisions, to
 * be acted on now that they are committed (I3). After an error the scheduler is ahead of the store,
 * and of no more use.
 */
GPtrArray *wy_dispatch_step(WyDispatcher *dispatcher, const WyEvent *event, int64_t now_ms,
                            GError **error);
