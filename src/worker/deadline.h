/* The time by which a worker must have left, and the two steps in which it leaves. */
#pragma once

#include <stdint.h>
#include <uv.h>

typedef void WyDeadlineStep(void *context);

typedef struct {
    int64_t ends_ms, length_ms; /* by the monotonic clock; 0 for no deadline */
    uv_timer_t timer;
    WyDeadlineStep *wind_down, *hand_over;
    void *context;
} WyDeadline;

/*
 * `seconds` from now, or never with 0; but no later than the end of the Slurm job that this is in.
 */
void wy_deadline_init(WyDeadline *deadline, int64_t seconds);

/* Calls `wind_down` when no job is worth starting, and `hand_over` just before the deadline. */
void wy_deadline_watch(WyDeadline *deadline, uv_loop_t *loop, WyDeadlineStep *wind_down,
                       WyDeadlineStep *hand_over, void *context);
void wy_deadline_close(WyDeadline *deadline);
