/* Clients that call the routes in this process. */
#pragma once

#include "wheelyard/cli/common/local.h"
#include "wheelyard/server/api/api.h"

/* The API's store must outlive the client. */
WyClient *wy_client_over(const WyApi *api);

/* Members of WyCliLocal. */
WyClient *wy_local_open(WyCli *cli, WyClientAccess access, GError **error);
bool wy_local_check_state(const WyCli *cli, GError **error);
GPtrArray *wy_local_would_break(WyCli *cli, const WyProfile *from, const WyProfile *to,
                                GError **error);
WyExitStatus wy_local_work_here(WyCli *cli, const WyLocalRun *run, GError **error);
