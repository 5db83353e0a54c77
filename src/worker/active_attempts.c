#include "active_attempts.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/blobs.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>

#define FARM_FILE "farm"

typedef struct {
    WyActiveAttempts *owner;
    WyJobSpec *spec;
    char *folder;
    GPtrArray *unfetched; /* the sha256s of its inputs */
    WyRun *run;
    WyRelay *relay; /* while a build runs for a farm */
    WyResult *result;

    /* What this connection has been told. */
    bool known, reported;
    int64_t log_offset;
} ActiveAttempt;

static ActiveAttempt *find(const WyActiveAttempts *attempts, int64_t attempt)
{
    WY_EACH (ActiveAttempt, active, attempts->all)
        if (active->spec->attempt == attempt)
            return active;
    return NULL;
}

/* Takes the job spec and the folder. */
static ActiveAttempt *add(WyActiveAttempts *attempts, WyJobSpec *spec, char *folder)
{
    ActiveAttempt *active = g_new(ActiveAttempt, 1);
    *active = (ActiveAttempt){attempts, spec, folder, wy_strings_new()};
    g_ptr_array_add(attempts->all, active);
    return active;
}

/* Dropping. A folder may hold a whole environment, so another thread removes it. */

static void remove_folder(uv_work_t *work)
{
    wy_tree_remove(work->data);
}

static void on_folder_removed(uv_work_t *work, int status)
{
    g_free(work->data);
    g_free(work);
}

static void active_attempt_free(ActiveAttempt *active)
{
    if (active->folder) {
        uv_work_t *work = g_new(uv_work_t, 1);
        work->data = active->folder;
        uv_queue_work(active->owner->loop, work, remove_folder, on_folder_removed);
    }
    wy_job_spec_free(active->spec);
    wy_result_free(active->result);
    g_ptr_array_unref(active->unfetched);
    g_free(active);
}

/* One that is running is freed when that has ended. */
static void drop(ActiveAttempt *active)
{
    g_ptr_array_remove(active->owner->all, active);
    if (active->owner->link)
        wy_link_forget(active->owner->link, active->spec->attempt);
    if (active->run)
        wy_run_kill(active->run);
    else
        active_attempt_free(active);
}

bool wy_active_attempts_release(WyActiveAttempts *attempts, bool keep_results)
{
    bool left_any = false;
    while (attempts->all->len) {
        ActiveAttempt *active = attempts->all->pdata[0];
        if (keep_results && !active->spec->helps && active->result && !active->result->fault) {
            g_clear_pointer(&active->folder, g_free);
            left_any = true;
        }
        drop(active);
    }
    return left_any;
}

/* Running. */

static void report(ActiveAttempt *active)
{
    WyLink *link = active->owner->link;
    int64_t attempt = active->spec->attempt;
    while (link && active->known && !active->reported && !wy_link_is_congested(link)) {
        g_autoptr(GString) piece = wy_attempt_read_log(
            active->folder, active->log_offset, active->result, active->owner->workspace->secrets);
        if (piece->len == 0) {
            active->reported = active->result;
            if (active->result)
                wy_link_send(link, &(WyMessage){WY_MESSAGE_RESULT, .attempt = attempt,
                                                .result = active->result});
            return;
        }
        wy_link_send(link,
                     &(WyMessage){WY_MESSAGE_LOG, .attempt = attempt, .offset = active->log_offset,
                                  .payload = piece->str, .payload_size = piece->len});
        active->log_offset += (int64_t)piece->len;
    }
}

static void on_ended(WyResult *result, void *context)
{
    ActiveAttempt *active = context;
    active->run = NULL;
    g_clear_pointer(&active->relay, wy_relay_close);
    active->result = result;
    if (!g_ptr_array_find(active->owner->all, active, NULL)) {
        active_attempt_free(active);
        return;
    }
    /* The worker's own output may be a CI job's, which is as public as the farm's pages. */
    g_autoptr(GPtrArray) secrets = wy_strings_new();
    wy_secrets_add_map(secrets, active->spec->recipe.build.env);
    wy_secrets_add_map(secrets, active->spec->recipe.build.config_settings);
    wy_secrets_mask_result(secrets, result);
    wy_log("attempt %" PRId64 ": %s", active->spec->attempt,
           result->fault ? result->reason : "done");
    report(active);
}

static void give_up(ActiveAttempt *active, const GError *problem)
{
    WyResult *result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s", problem->message);
    on_ended(result, active);
}

static bool ask_farm(const WyMessage *question, void *context)
{
    const ActiveAttempt *active = context;
    WyLink *link = active->known ? active->owner->link : NULL;
    if (link)
        wy_link_send(link, question);
    return link;
}

/* The one worker of a `build` has the only cache that there is. */
static void open_relay(ActiveAttempt *active)
{
    const WyWorkspace *workspace = active->owner->workspace;
    if (active->spec->stage != WY_STAGE_BUILD || !workspace->config->coordinator ||
        !workspace->capabilities->compile_cache || wy_equal(active->spec->target.os, "windows"))
        return;
    g_autoptr(GError) error = NULL;
    active->relay = wy_relay_open(active->owner->loop, active->folder, active->spec->attempt,
                                  ask_farm, active, &error);
    if (error)
        wy_log("attempt %" PRId64 " does without the farm's compile cache: %s",
               active->spec->attempt, error->message);
}

/* Fetches the next input or, when all are here, starts the child. */
static void advance(ActiveAttempt *active)
{
    const WyActiveAttempts *owner = active->owner;
    if (active->run || active->result)
        return;
    const char *sha256 = wy_list_at(active->unfetched, 0);
    if (sha256) {
        g_autofree char *path = wy_blob_path(active->folder, sha256);
        wy_link_pull(owner->link, active->spec->attempt, sha256, path);
        return;
    }
    g_autoptr(GError) error = NULL;
    open_relay(active);
    active->run = wy_run_start(owner->loop, owner->workspace, active->folder, active->spec,
                               on_ended, active, &error);
    if (error)
        give_up(active, error);
}

static bool prepare(ActiveAttempt *active, GError **error)
{
    g_autoptr(GPtrArray) names = wy_map_keys(active->spec->inputs);
    WY_EACH (const char, name, names) {
        const char *sha256 = g_hash_table_lookup(active->spec->inputs, name);
        if (!wy_hash_is_valid(sha256))
            return wy_fail(error, WY_ERROR_INPUT, "the job's input %s has no valid hash", name);
        wy_strings_add_once(active->unfetched, sha256);
    }
    g_autofree char *farm = wy_path(active->folder, FARM_FILE);
    return wy_workspace_prepare(active->owner->workspace, active->folder, active->spec, error) &&
           wy_file_write(farm, active->owner->farm, -1, error);
}

static void start(WyActiveAttempts *attempts, const WyJobSpec *spec)
{
    g_autofree char *name =
        g_strdup_printf("%" PRId64 "-%04x", spec->attempt, g_random_int() & 0xffff);
    ActiveAttempt *active = add(attempts, wy_record_copy(&wy_job_spec_type, spec),
                                wy_path(attempts->workspace->folder, name));
    active->known = true;
    g_autofree char *id = wy_build_config_id(&spec->target);
    wy_log("attempt %" PRId64 ": %s %s %s", spec->attempt,
           spec->helps ? "help" : wy_stage_names[spec->stage], spec->project, id);

    g_autoptr(GError) error = NULL;
    if (prepare(active, &error))
        advance(active);
    else
        give_up(active, error);
}

void wy_active_attempts_handle(WyActiveAttempts *attempts, const WyMessage *message)
{
    ActiveAttempt *active = find(attempts, message->attempt);
    if (message->type == WY_MESSAGE_START && message->order && attempts->farm && !active) {
        start(attempts, message->order);
    } else if (message->type == WY_MESSAGE_RESUME && active) {
        active->known = true;
        active->reported = false;
        active->log_offset = message->offset;
        advance(active);
    } else if (message->type == WY_MESSAGE_DROP && active) {
        drop(active);
    } else if (message->type == WY_MESSAGE_REPLY && active && active->relay) {
        wy_relay_reply(active->relay, message);
    }
}

char *wy_active_attempts_locate(const WyActiveAttempts *attempts, int64_t attempt,
                                const char *sha256)
{
    const ActiveAttempt *active = find(attempts, attempt);
    return active ? wy_blob_path(active->folder, sha256) : NULL;
}

void wy_active_attempts_pulled(WyActiveAttempts *attempts, int64_t attempt, const GError *problem)
{
    ActiveAttempt *active = find(attempts, attempt);
    if (problem) {
        give_up(active, problem);
        return;
    }
    g_ptr_array_remove_index(active->unfetched, 0);
    advance(active);
}

void wy_active_attempts_report(WyActiveAttempts *attempts)
{
    WY_EACH (ActiveAttempt, active, attempts->all)
        report(active);
}

/* From one connection, or one start of the worker, to the next. */

void wy_active_attempts_disconnect(WyActiveAttempts *attempts)
{
    attempts->link = NULL;
    WY_EACH (ActiveAttempt, active, attempts->all) {
        active->known = false;
        if (active->relay)
            wy_relay_give_up(active->relay);
    }
}

void wy_active_attempts_set_farm(WyActiveAttempts *attempts, const char *farm)
{
    if (!wy_equal(attempts->farm, farm))
        wy_active_attempts_release(attempts, false);
    wy_set(&attempts->farm, farm);
}

GPtrArray *wy_active_attempts_numbers(const WyActiveAttempts *attempts)
{
    GPtrArray *numbers = wy_strings_new();
    WY_EACH (const ActiveAttempt, active, attempts->all)
        wy_strings_addf(numbers, "%" PRId64, active->spec->attempt);
    return numbers;
}

static bool recover(WyActiveAttempts *attempts, const char *folder)
{
    g_autofree char *spec_path = wy_path(folder, WY_ATTEMPT_SPEC);
    g_autofree char *path = wy_path(folder, FARM_FILE);
    g_autoptr(GString) farm = wy_file_read(path, WY_KIB, NULL);
    g_autoptr(WyJobSpec) spec = wy_record_load(&wy_job_spec_type, spec_path, NULL);
    g_autoptr(WyResult) result = wy_attempt_result(folder, NULL);
    if (!farm || !spec || result->fault || (attempts->farm && !wy_equal(attempts->farm, farm->str)))
        return false;
    wy_set(&attempts->farm, farm->str);
    wy_workspace_mask(attempts->workspace, result);
    add(attempts, g_steal_pointer(&spec), g_strdup(folder))->result = g_steal_pointer(&result);
    return true;
}

void wy_active_attempts_recover(WyActiveAttempts *attempts)
{
    g_autoptr(GPtrArray) names = wy_folder_list(attempts->workspace->folder);
    WY_EACH (const char, name, names) {
        g_autofree char *folder = wy_path(attempts->workspace->folder, name);
        if (g_ascii_isdigit(*name) && !recover(attempts, folder))
            wy_tree_remove(folder);
    }
}
