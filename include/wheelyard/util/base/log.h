/* The running commentary of a coordinator or a worker, on standard error. */
#pragma once

#include <glib.h>

/* Off until called, so that `build` can draw its own progress. */
void wy_log_enable(void);

/* One line, behind the time in UTC. */
void wy_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
