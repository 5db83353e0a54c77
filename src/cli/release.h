/* A release as the commands see it: submitting one, watching it, and showing how it ended. */
#pragma once

#include "client.h"
#include "wheelyard/store/pipeline.h"

typedef struct {
    int64_t release;
    char *project, *snapshot, *revision;
    int64_t created_at;
    bool finished;
    GPtrArray *cells; /* WyCellReport */
} WyStatus;
WY_DECLARE_RECORD(WyStatus, wy_status);

/* Takes a reply of the API, which may be NULL after an error. */
WyStatus *wy_status_from_reply(json_t *reply, GError **error);
/* `release` is a number, "latest", or NULL for the latest. */
WyStatus *wy_status_fetch(WyClient *client, const char *release, GError **error);
WyStatus *wy_status_refresh(WyClient *client, const WyStatus *status, GError **error);

/* Yes if something was published, and nothing failed or was cancelled. */
WyExitStatus wy_status_exit(const WyStatus *status);

/* The grid and each cell's reason; or the JSON. */
void wy_status_print(const WyCli *cli, const WyStatus *status);
/* "2 published, 1 failed" */
char *wy_status_tally(const WyStatus *status);
/* Install lines for one of its published wheels, if it has any. */
void wy_status_print_install(WyClient *client, const WyStatus *status, bool built_here);

/* Checks a matrix, uploads the files that it names, and submits it. */
WyStatus *wy_cli_submit_matrix(WyClient *client, const char *path, bool rebuild, bool attached,
                               GError **error);

/* Progress on standard error: a live block on a terminal, and elsewhere a line for each change. */
typedef struct WyProgress WyProgress;
WyProgress *wy_progress_new(void);
void wy_progress_show(WyProgress *progress, const WyStatus *status);
/* Wipes the live block. */
void wy_progress_free(WyProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProgress, wy_progress_free)

#define WY_POLL_MS 250

/* Shows progress until the release is finished, and returns it as it then is. */
WyStatus *wy_status_follow(WyClient *client, const WyStatus *status, GError **error);
