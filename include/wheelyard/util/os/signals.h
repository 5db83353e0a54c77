/* Ctrl-C and its kin, on an event loop. */
#pragma once

#include <uv.h>

typedef struct {
    uv_signal_t handles[3];
    void (*stop)(void *context);
    void *context;
} WySignals;

/* Calls `stop` at the first of SIGINT, SIGTERM and SIGHUP, and then stops watching. */
void wy_signals_watch(WySignals *signals, uv_loop_t *loop, void (*stop)(void *context),
                      void *context);
/* Lets the loop run dry. It may be called again, and from `stop`. */
void wy_signals_close(WySignals *signals);
