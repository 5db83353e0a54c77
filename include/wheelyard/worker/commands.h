/* The commands for a worker's operator. Each of these prints its own report. */
#pragma once

#include "wheelyard/build/runner/worker_config.h"

/*
 * Describes the machine, and builds one kernel there as a cell would. Takes the settings. `cell` is
 * the start of a cell's id, or NULL for any that the machine can do. Returns whether that worked.
 */
bool wy_worker_check(WyWorkerConfig *config, const char *cell, GError **error);

/* Removes what was least recently used from the cache, until it holds at most `limit` bytes. */
void wy_worker_gc(int64_t limit);
