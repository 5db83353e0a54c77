/* What other commands need to know of the publish targets. */
#pragma once

#include "client.h"

/* Whether a delivery runs, or is about to be tried again, so that it is worth waiting for. */
bool wy_cli_targets_are_busy(WyClient *client);

/* Tells on standard error of each target that lacks something, and says whether there was none. */
bool wy_cli_targets_check(WyClient *client);
