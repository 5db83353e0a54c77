/* Runs a child process on an event loop, and kills it if it takes too long or falls silent (I7). */
#pragma once

#include "wheelyard/util/os/process.h"

typedef struct WySupervisor WySupervisor;

/* `how` is as for WyChildExited. `timed_out` says that the child was killed for passing a limit. */
typedef void (*WySupervisedExit)(const char *how, bool timed_out, void *context);

typedef struct {
    const GPtrArray *argv;
    GHashTable *env;
    const char *log; /* the file that both of its outputs are appended to */
    bool trim_log;   /* free the disk under the middle of a long log, which nobody will read */

    /* Limits in seconds, where 0 means none. */
    int64_t timeout_s;    /* for the whole run */
    int64_t silence_s;    /* for a time in which `progress` does not grow */
    const char *progress; /* a file; NULL means the log */

    WySupervisedExit exited;
    void *context;
} WySupervision;

/* Fails at once, or calls back exactly once. The supervisor is freed after the callback. */
WySupervisor *wy_supervisor_start(uv_loop_t *loop, const WySupervision *options, GError **error);

/* Kills the child and its descendants. The callback still follows. NULL does nothing. */
void wy_supervisor_kill(WySupervisor *supervisor);
