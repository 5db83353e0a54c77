/*
 * Tells webhooks when a release ends, a target falls behind or a worker is lost.
 *
 * An alert is queued in the transaction that notes its event, and leaves the queue only once it has
 * been accepted. So each webhook gets its alerts in order and at least once, across restarts. A
 * child process makes each request (I7), and only that child reads the URL's secret (I11).
 */
#pragma once

#include "wheelyard/server/alerts/settings.h"
#include "wheelyard/server/db/store.h"

#include <uv.h>

typedef struct WyAlerter WyAlerter;

/* It borrows the store and the settings, which may be NULL. `program` is this one. */
WyAlerter *wy_alerter_start(uv_loop_t *loop, WyStore *store, const WyAlertSettings *settings,
                            const char *program, GError **error);
/* Call it outside a transaction. A failure is left in the store. */
void wy_alerter_tick(WyAlerter *alerter);
/* Kills its children. Free it once the loop has run out. */
void wy_alerter_stop(WyAlerter *alerter);
void wy_alerter_free(WyAlerter *alerter);

/* The child: `PROGRAM alert FOLDER`. */
bool wy_alerter_child_main(const char *folder, GError **error);
