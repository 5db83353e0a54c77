/*
 * An attempt runs in a child process, in a folder of its own, as plain sequential code. Its parent,
 * a worker's agent or the coordinator, only starts it, reads its log and may kill it (I7).
 *
 *   order.json (the job spec), log, result.json, and on a worker blobs/SHA256
 */
#pragma once

#include "wheelyard/protocol/job.h"
#include "wheelyard/util/os/process.h"

#define WY_ATTEMPT_SPEC "order.json"
#define WY_ATTEMPT_LOG "log"

/* The parent's side. */

/* Makes the folder anew, and writes the job spec there, for `program attempt FOLDER`. */
bool wy_attempt_prepare(const char *folder, const WyJobSpec *spec, GError **error);

/*
 * The log from `offset` on, a piece at a time; empty for now. A long one keeps only both ends.
 * URLs' credentials are masked in it, and so are the `secrets`, which may be NULL.
 */
GString *wy_attempt_read_log(const char *folder, int64_t offset, bool finished,
                             const GPtrArray *secrets);

/* The bytes that are free on the folder's disk; 0 if that cannot be known. */
int64_t wy_attempt_free_disk(const char *folder);

/* `how` says how the child ended, as for WyChildExited. A child that left no result is the farm's
 * fault. */
WyResult *wy_attempt_result(const char *folder, const char *how);

/* The child's side. */

typedef struct {
    const char *folder;
    const char *blob_owner; /* the folder whose blob store has the inputs, and gets the outputs */
    const WyJobSpec *spec;
    WyResult *result;
} WyAttempt;

/*
 * A stage fails either through wy_result_fail() or by setting its error. Bad input is then the
 * package's fault, and any other error the farm's.
 */
typedef bool (*WyStageRunner)(WyAttempt *attempt, GError **error);

/* The child's main(). */
int wy_attempt_main(const char *folder, const char *blob_owner, WyStageRunner run);

/* The path of the input with this name. */
char *wy_attempt_input(const WyAttempt *attempt, const char *name);
/* Moves a file among the blobs, durably, as the output with this name. */
bool wy_attempt_output(WyAttempt *attempt, const char *name, const char *path, GError **error);

/* A heading in the log. */
void wy_attempt_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
