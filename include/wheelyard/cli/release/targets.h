/* What other commands need to know of the publish targets. */
#pragma once

#include "wheelyard/cli/common/client.h"

/* WyTargetReport: those with these names, or all if `names` is NULL or empty. */
GPtrArray *wy_cli_targets_fetch(WyClient *client, const GPtrArray *names, GError **error);
/* With `include_waiting`, a target in a long back-off or under a rate limit counts as busy too. */
bool wy_cli_targets_any_busy(const GPtrArray *reports, bool include_waiting);
/* Yes if every one is current. */
WyExitStatus wy_cli_targets_print(const WyCli *cli, const GPtrArray *reports);

/* Whether a sync runs, or is about to be tried again, so that it is worth waiting for. */
bool wy_cli_targets_are_busy(WyClient *client);

/* Names each target that is out of date on standard error, and says whether there was none. */
bool wy_cli_targets_check(WyClient *client);

typedef enum {
    WY_AFTER_RELEASE, /* one that was followed to its end */
    WY_AFTER_PROMOTE,
    WY_AFTER_YANK,
} WyListingChange;

/*
 * Gives a coordinator some time to sync a change, and then reports as wy_cli_targets_check() does.
 * False, for exit status 1, if a target is down, paused or refuses a file, or if a coordinator has
 * not synced a yank in that time.
 */
bool wy_cli_targets_confirm(WyClient *client, WyListingChange change);
