/* The coordinator's own attempts, each in a child that can be killed (I7). */
#include "wheelyard/server/coordinator/private.h"

#include "wheelyard/build/stages/stages.h"
#include "wheelyard/util/os/tree.h"

#define TASK_TIMEOUT_MS (UINT64_C(2) * 3600 * 1000)

typedef struct {
    WyCoordinator *c;
    int64_t attempt, log_offset;
    char *folder;
    WyChild *child;
    uint64_t deadline;
    GError *error; /* why it could not be started, or was killed */
    bool dropped;
} Task;

static void task_free(void *pointer)
{
    Task *task = pointer;
    wy_tree_remove(task->folder);
    g_clear_error(&task->error);
    g_free(task->folder);
    g_free(task);
}

void wy_local_attempts_init(WyCoordinator *c)
{
    c->tasks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, task_free);
}

static void keep_log(Task *task, bool finished)
{
    while (wy_coordinator_check(task->c)) {
        g_autoptr(GString) piece =
            wy_attempt_read_log(task->folder, task->log_offset, finished, NULL);
        if (piece->len == 0)
            return;
        wy_store_append_log(task->c->store, task->attempt, task->log_offset, piece->str,
                            piece->len);
        task->log_offset += (int64_t)piece->len;
    }
}

static void on_exited(const char *how, void *context)
{
    Task *task = context;
    task->child = NULL;
    g_hash_table_steal(task->c->tasks, &task->attempt);
    if (!task->dropped) {
        keep_log(task, true);
        g_autoptr(WyResult) result =
            wy_attempt_result(task->folder, task->error ? task->error->message : how);
        wy_store_mask_result(task->c->store, task->attempt, result);
        wy_coordinator_step(task->c, &(WyEvent){WY_EVENT_RESULT, .worker = WY_LOCAL_WORKER,
                                                .attempt = task->attempt, .result = result});
    }
    task_free(task);
}

static unsigned purpose_of(const WyJobSpec *spec)
{
    if (spec->stage != WY_STAGE_SNAPSHOT || spec->source.path)
        return WY_FOR_SELF;
    return WY_FOR_SELF | (spec->source.git ? WY_FOR_GIT : WY_FOR_UV);
}

/* A failure to start is reported at the next tick, not from inside the step that asked for it. */
void wy_local_attempts_start(WyCoordinator *c, const WyJobSpec *spec)
{
    Task *task = g_new(Task, 1);
    *task = (Task){c, spec->attempt, .folder = wy_store_scratch_path(c->store),
                   .deadline = uv_now(c->loop) + TASK_TIMEOUT_MS};
    g_hash_table_insert(c->tasks, &task->attempt, task);
    g_autofree char *log = wy_path(task->folder, "log");
    g_autoptr(GPtrArray) argv = wy_strings_of(c->options.program, "attempt", task->folder);
    g_autoptr(GHashTable) env = wy_environment_for(purpose_of(spec));
    if (wy_attempt_prepare(task->folder, spec, &task->error))
        task->child =
            wy_child_start(c->loop, &(WyCommand){argv, env}, log, on_exited, task, &task->error);
}

void wy_local_attempts_tick(WyCoordinator *c)
{
    g_autoptr(GList) tasks = g_hash_table_get_values(c->tasks);
    for (const GList *each = tasks; each; each = each->next) {
        Task *task = each->data;
        if (!task->child) {
            on_exited(NULL, task);
        } else if (!task->error && uv_now(c->loop) > task->deadline) {
            wy_error_set(&task->error, WY_ERROR_FAILED, "timed out");
            wy_child_kill(task->child);
        } else {
            keep_log(task, false);
        }
    }
}

static void drop(void *attempt, void *pointer, void *unused)
{
    Task *task = pointer;
    task->dropped = true;
    if (task->child)
        wy_child_kill(task->child);
}

void wy_local_attempts_drop(WyCoordinator *c, int64_t attempt)
{
    Task *task = g_hash_table_lookup(c->tasks, &attempt);
    if (task)
        drop(NULL, task, NULL);
}

void wy_local_attempts_stop(WyCoordinator *c)
{
    g_hash_table_foreach(c->tasks, drop, NULL);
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
