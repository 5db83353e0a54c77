/*
 * Recomputes the cached verdicts of wy_catalog_ruled_out() that other rules made. Until then
 * `which` gives the same answers, but has more manifests to read.
 */
#pragma once

#include "wheelyard/server/db/store.h"

#include <uv.h>

/* For a coordinator: a thread judges the wheels, and the loop only writes what it found. */
typedef struct WyVerdictRefresher WyVerdictRefresher;

WyVerdictRefresher *wy_verdict_refresher_start(uv_loop_t *loop, WyStore *store);
/* The store is not used after this. The refresher frees itself, once the loop has run. */
void wy_verdict_refresher_stop(WyVerdictRefresher *refresher);

/* For a command that holds the store itself. The caller waits. */
bool wy_cached_verdicts_refresh(WyStore *store, GError **error);
