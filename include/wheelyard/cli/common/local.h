/*
 * What needs the state folder's database, a coordinator or a worker in this process. The full
 * program's main() supplies it, and the client has none of it.
 */
#pragma once

#include "wheelyard/cli/common/client.h"

typedef struct WyLocalRun WyLocalRun;

struct WyCliLocal {
    WyClient *(*open)(WyCli *cli, WyClientAccess access, GError **error);
    /* For a command that writes files in the state folder: fails if a newer version made it. */
    bool (*check_state)(const WyCli *cli, GError **error);
    /* WyRejection: the catalog's wheels that load on one torch, but would not on the other. */
    GPtrArray *(*would_break)(WyCli *cli, const WyProfile *from, const WyProfile *to,
                              GError **error);
    /* Runs a coordinator and a worker here. A command needs it only if its client is not served. */
    WyExitStatus (*work_here)(WyCli *cli, const WyLocalRun *run, GError **error);
};

/* By --server or --state. A change to a state folder goes through its coordinator, if one runs. */
WyClient *wy_client_open(WyCli *cli, WyClientAccess access, GError **error);
/* wy_cli_parse() with --server, and then wy_client_open(). */
WyClient *wy_cli_connect(WyCli *cli, WyClientAccess access, const GOptionEntry *options,
                         guint min_arguments, guint max_arguments, GError **error);
