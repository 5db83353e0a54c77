/*
 * Keeps the configured targets in step with the catalog. The store counts the changes that each has
 * yet to hear of, so nothing need be told to the publisher, and nothing is lost if it is killed.
 *
 * A target has one sync at a time, in a child that only reads the database (I5, I7).
 */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/server/publish/target.h"

#include <uv.h>

typedef struct WyPublisher WyPublisher;

/*
 * Queues a sync to each of `targets`, a list of WyPublishTarget, which it keeps a reference to.
 * Its children are `program deliver FOLDER`.
 */
WyPublisher *wy_publisher_start(uv_loop_t *loop, WyStore *store, GPtrArray *targets,
                                const char *program, GError **error);

/* Before the first tick: leaves alone all but the targets with these names. */
void wy_publisher_restrict(WyPublisher *publisher, const GPtrArray *names);

/* A few times a second, outside any transaction. A failure is left for wy_store_check(). */
void wy_publisher_tick(WyPublisher *publisher);

/* Kills its children, whose work the next start takes up. Free it once the loop has run dry. */
void wy_publisher_stop(WyPublisher *publisher);
void wy_publisher_free(WyPublisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyPublisher, wy_publisher_free)

/* The child's work. */
bool wy_publisher_sync_main(const char *folder, GError **error);
