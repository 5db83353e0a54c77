/*
 * Gives the database's unused space back to the disk, in steps that fit in what is free there. All
 * of these are for the writer, outside a transaction, and leave a failure for wy_store_check().
 */
#pragma once

#include "wheelyard/server/db/store.h"

/* How long a connection waits for another, except between these two. */
#define WY_BUSY_TIMEOUT_MS 10000

/* Around the rest, so that nothing is written which does not help to make room. */
void wy_compact_begin(WyStore *store);
void wy_compact_end(WyStore *store);

/* Runs a statement for each of the ids, as :id, in as many transactions as it takes. */
void wy_compact_for_each(WyStore *store, const char *statement, const GArray *ids);

/* Shrinks the database and empties its write-ahead log, as far as readers and space allow. */
void wy_compact(WyStore *store);

/* Rewrites a database that was made without the means to shrink, if there is space for that. */
void wy_compact_convert(WyStore *store);

/* The bytes that the database's files take on disk, and those that its rows need. */
int64_t wy_compact_size_on_disk(const WyStore *store);
int64_t wy_compact_size_in_use(WyStore *store);
