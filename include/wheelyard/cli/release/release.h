/* A release as the commands see it: submitting one, watching it, and showing how it ended. */
#pragma once

#include "wheelyard/build/runner/worker_config.h"
#include "wheelyard/build/source/infer.h"
#include "wheelyard/cli/common/local.h"
#include "wheelyard/cli/release/recipes.h"

typedef struct {
    int64_t release;
    char *project, *snapshot, *revision;
    int64_t created_at, finish_at; /* the latter is an estimate, or 0 */
    bool finished, held;
    GPtrArray *cells; /* WyCellReport */
    WyCompiles *compiles;
} WyStatus;
WY_DECLARE_RECORD(WyStatus, wy_status);

/* Takes a reply of the API, which may be NULL after an error. */
WyStatus *wy_status_from_reply(json_t *reply, GError **error);
/* `given` is a number, "latest", or NULL for the latest. wy_cli_release() gives it for a URL. */
const char *wy_cli_release(const char *given, GError **error);
WyStatus *wy_status_fetch(WyClient *client, const char *given, GError **error);
WyStatus *wy_status_refresh(WyClient *client, int64_t release, GError **error);

/*
 * Takes the release from the front of the arguments, if it is there, and turns the rest into
 * patterns over the ids of its cells.
 */
WyStatus *wy_status_take(WyCli *cli, WyClient *client, GError **error);

/*
 * For a command that changes the latest release because it was given none: fails, and names the
 * choices, if another project has a release that is unsettled or, with `even_settled`, any at all.
 */
bool wy_cli_check_latest_is_meant(WyCli *cli, WyClient *client, bool even_settled, GError **error);

/* Whether installers take the wheel of a cell that is published (I8). */
bool wy_status_is_listed(const WyCellReport *cell);
/* Yes if something was published, nothing failed or was cancelled, and every wheel is listed. */
WyExitStatus wy_status_exit(const WyStatus *status);

/* The grid and each cell's reason; or the JSON. */
void wy_status_print(const WyCli *cli, const WyStatus *status);
/* "2 published, 1 running; about 20m to go" */
char *wy_status_tally(const WyStatus *status);
/*
 * Prints it, with install lines for one of its published wheels. Once it is finished, a target that
 * lacks something is named too, and makes the answer no.
 */
WyExitStatus wy_status_conclude(WyCli *cli, WyClient *client, const WyStatus *status,
                                bool built_here);

#define WY_ONLY_OPTION(values)                                                                     \
    {                                                                                              \
        "only", 0, 0, G_OPTION_ARG_STRING_ARRAY, values,                                           \
            "Only these cells: an id, a part of one (py3.12) or a rule (torch>=2.13); may be "     \
            "repeated",                                                                            \
            "CELLS"                                                                                \
    }
GPtrArray *wy_cli_plan_only(const WyMatrix *matrix, GStrv only, GError **error);

/* The flags that `submit` and `build` share. Zero it before parsing. */
typedef struct {
    GStrv only;
    gboolean rebuild, hold, no_cache, verify_cache, reset_cache, preflight;
} WySubmitFlags;

enum { WY_SUBMIT_OPTIONS = 5 }; /* --no-cache is not among them, since a worker has it too */
void wy_submit_flags_entries(WySubmitFlags *flags, GOptionEntry entries[WY_SUBMIT_OPTIONS]);
void wy_submit_flags_clear(WySubmitFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WySubmitFlags, wy_submit_flags_clear)

/* Puts the path of a matrix file in the first argument's place; see wy_infer_matrix_file(). */
bool wy_cli_resolve_matrix(WyCli *cli, const WyInferFlags *flags, WyWorkerFlags *worker,
                           GError **error);

/* Uploads the files that a fixed matrix names, and submits it. */
WyStatus *wy_cli_submit_matrix(WyClient *client, const WyMatrix *matrix, const WySubmitFlags *flags,
                               bool attached, GError **error);
/* The same, through to the output. */
WyExitStatus wy_cli_submit_and_show(WyCli *cli, const WyMatrix *matrix, const WySubmitFlags *flags,
                                    bool wait, GError **error);

/* What WyCliLocal.work_here runs: it lasts until the release that `start` gives is finished. */
struct WyLocalRun {
    const WyWorkerFlags *worker;
    WyStatus *(*start)(WyCli *cli, WyClient *client, const void *context, GError **error);
    /* NULL for wy_status_conclude(). */
    WyExitStatus (*conclude)(WyCli *cli, WyClient *client, const WyStatus *status,
                             const void *context);
    const void *context;
};

/* Progress on standard error: a live block on a terminal, and elsewhere a line for each change. */
typedef struct WyProgress WyProgress;
WyProgress *wy_progress_new(void);
void wy_progress_show(WyProgress *progress, const WyStatus *status);
/* Erases the live block. */
void wy_progress_free(WyProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProgress, wy_progress_free)

#define WY_POLL_MS 250

/* Shows progress until the release is finished, and returns it as it then is. */
WyStatus *wy_status_follow(WyClient *client, int64_t release, GError **error);
