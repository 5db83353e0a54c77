/* Compares what recipes want with what the farm has, and submits what is missing. */
#pragma once

#include "wheelyard/protocol/sync_report.h"
#include "wheelyard/server/db/store.h"

/* This only reads, so any thread may call it. A recipe's own fault is in its report. */
WySyncReport *wy_sync_plan(WyStore *store, const WyRecipesRequest *request, GError **error);

/*
 * Compares again, makes a release of each recipe's missing cells, and notes what is wanted. Call it
 * inside a transaction: of two syncs at once, the second then finds those cells building.
 */
WySyncReport *wy_sync_apply(WyStore *store, const WyRecipesRequest *request, GError **error);

/* Notes why a sync did nothing. */
void wy_sync_note_problem(WyStore *store, const char *problem);
