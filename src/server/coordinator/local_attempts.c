/* The coordinator's own attempts, each in a child that can be killed (I7). */
#include "private.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/build/stages/stages.h"
#include "wheelyard/util/os/tree.h"

#define TIMEOUT_S (INT64_C(2) * 3600)

typedef struct {
    WyCoordinator *c;
    int64_t attempt, log_offset;
    char *folder;
    WySupervisor *child;
    GError *error; /* why it could not be started */
    bool dropped;
} LocalAttempt;

static void local_attempt_free(void *pointer)
{
    LocalAttempt *local = pointer;
    wy_tree_remove(local->folder);
    g_clear_error(&local->error);
    g_free(local->folder);
    g_free(local);
}

void wy_local_attempts_init(WyCoordinator *c)
{
    c->local_attempts =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, local_attempt_free);
}

static void store_log(LocalAttempt *local, bool finished)
{
    while (wy_coordinator_check(local->c)) {
        g_autoptr(GString) piece =
            wy_attempt_read_log(local->folder, local->log_offset, finished, NULL);
        if (piece->len == 0)
            return;
        wy_store_append_log(local->c->store, local->attempt, local->log_offset, piece->str,
                            piece->len);
        local->log_offset += (int64_t)piece->len;
    }
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    LocalAttempt *local = context;
    WyCoordinator *c = local->c;
    local->child = NULL;
    if (!local->dropped) {
        store_log(local, true);
        WyResult *result = wy_attempt_result(local->folder, timed_out ? "timed out" : how);
        wy_store_mask_result(c->store, local->attempt, result);
        wy_coordinator_queue_result(c, WY_LOCAL_WORKER, local->attempt, result);
    }
    g_hash_table_remove(c->local_attempts, &local->attempt);
}

static unsigned purpose_of(const WyJobSpec *spec)
{
    if (spec->stage != WY_STAGE_SNAPSHOT || spec->source.path)
        return WY_FOR_SELF;
    return WY_FOR_SELF | (spec->source.git ? WY_FOR_GIT : WY_FOR_UV);
}

void wy_local_attempts_start(WyCoordinator *c, const WyJobSpec *spec)
{
    LocalAttempt *local = g_new(LocalAttempt, 1);
    *local =
        (LocalAttempt){.c = c, .attempt = spec->attempt, .folder = wy_store_scratch_path(c->store)};
    g_hash_table_insert(c->local_attempts, &local->attempt, local);
    g_autofree char *log = wy_path(local->folder, WY_ATTEMPT_LOG);
    g_autoptr(GPtrArray) argv = wy_strings_of(c->options.program, "attempt", local->folder);
    g_autoptr(GHashTable) env = wy_environment_for(purpose_of(spec));
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = log,
                                   .timeout_s = TIMEOUT_S,
                                   .exited = on_exited,
                                   .context = local};
    if (wy_attempt_prepare(local->folder, spec, &local->error))
        local->child = wy_supervisor_start(c->loop, &options, &local->error);
}

/* A failure to start is reported from here, so that the retries of a job come a tick apart. */
void wy_local_attempts_tick(WyCoordinator *c)
{
    g_autoptr(GList) all = g_hash_table_get_values(c->local_attempts);
    for (const GList *each = all; each; each = each->next) {
        LocalAttempt *local = each->data;
        if (local->error)
            on_exited(local->error->message, false, local);
        else
            store_log(local, false);
    }
}

static void drop(void *attempt, void *pointer, void *unused)
{
    LocalAttempt *local = pointer;
    local->dropped = true;
    wy_supervisor_kill(local->child);
}

void wy_local_attempts_drop(WyCoordinator *c, int64_t attempt)
{
    LocalAttempt *local = g_hash_table_lookup(c->local_attempts, &attempt);
    if (local)
        drop(NULL, local, NULL);
}

void wy_local_attempts_stop(WyCoordinator *c)
{
    g_hash_table_foreach(c->local_attempts, drop, NULL);
}

/* The child's side. */

static bool run_stage(WyAttempt *attempt, GError **error)
{
    g_autofree char *mirrors = wy_path(attempt->blob_owner, WY_STATE_MIRRORS);
    g_autofree char *profiles = wy_path(attempt->blob_owner, WY_STATE_PROFILES);
    switch (attempt->spec->stage) {
    case WY_STAGE_SNAPSHOT:
        return wy_stage_snapshot(attempt, mirrors, error);
    case WY_STAGE_STAMP:
        return wy_stage_stamp(attempt, error);
    case WY_STAGE_AUDIT:
        return wy_stage_audit(attempt, profiles, error);
    default:
        return wy_fail(error, WY_ERROR_FAILED, "this stage is not the coordinator's");
    }
}

int wy_coordinator_attempt(const char *folder)
{
    /* The folder is in the scratch folder, which is in the state folder. */
    g_autofree char *state = g_canonicalize_filename("../..", folder);
    return wy_attempt_main(folder, state, run_stage);
}
