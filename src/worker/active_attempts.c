#include "active_attempts.h"

#include "wheelyard/build/runner/stage_context.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/blobs.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>

typedef struct {
    WyActiveAttempts *owner;
    WyJobSpec *spec;
    char *folder;
    GPtrArray *unfetched; /* the sha256s of its inputs */
    WyRun *run;
    WyResult *result;

    /* What this connection has been told. */
    bool known, reported;
    int64_t log_offset;
} Holding;

static Holding *find(const WyActiveAttempts *attempts, int64_t attempt)
{
    WY_EACH (Holding, holding, attempts->all)
        if (holding->spec->attempt == attempt)
            return holding;
    return NULL;
}

/* Takes the order and the folder. */
static Holding *add(WyActiveAttempts *attempts, WyJobSpec *spec, char *folder)
{
    Holding *holding = g_new(Holding, 1);
    *holding = (Holding){attempts, spec, folder, wy_strings_new()};
    g_ptr_array_add(attempts->all, holding);
    return holding;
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

static void holding_free(Holding *holding)
{
    if (holding->folder) {
        uv_work_t *work = g_new(uv_work_t, 1);
        work->data = holding->folder;
        uv_queue_work(holding->owner->loop, work, remove_folder, on_folder_removed);
    }
    wy_job_spec_free(holding->spec);
    wy_result_free(holding->result);
    g_ptr_array_unref(holding->unfetched);
    g_free(holding);
}

/* One that is running is freed when that has ended. */
static void drop(Holding *holding)
{
    g_ptr_array_remove(holding->owner->all, holding);
    if (holding->owner->link)
        wy_link_forget(holding->owner->link, holding->spec->attempt);
    if (holding->run)
        wy_run_kill(holding->run);
    else
        holding_free(holding);
}

bool wy_active_attempts_release(WyActiveAttempts *attempts, bool keep_results)
{
    bool kept = false;
    while (attempts->all->len) {
        Holding *holding = attempts->all->pdata[0];
        if (keep_results && holding->result && !holding->result->fault) {
            g_clear_pointer(&holding->folder, g_free);
            kept = true;
        }
        drop(holding);
    }
    return kept;
}

/* Running. */

static void report(Holding *holding)
{
    WyLink *link = holding->owner->link;
    int64_t attempt = holding->spec->attempt;
    while (link && holding->known && !holding->reported && !wy_link_is_congested(link)) {
        g_autoptr(GString) piece =
            wy_attempt_read_log(holding->folder, holding->log_offset, holding->result,
                                holding->owner->workspace->secrets);
        if (piece->len == 0) {
            holding->reported = holding->result;
            if (holding->result)
                wy_link_send(link, &(WyMessage){WY_MESSAGE_RESULT, .attempt = attempt,
                                                .result = holding->result});
            return;
        }
        wy_link_send(link,
                     &(WyMessage){WY_MESSAGE_LOG, .attempt = attempt, .offset = holding->log_offset,
                                  .payload = piece->str, .payload_size = piece->len});
        holding->log_offset += (int64_t)piece->len;
    }
}

static void on_ended(WyResult *result, void *context)
{
    Holding *holding = context;
    holding->run = NULL;
    holding->result = result;
    if (!g_ptr_array_find(holding->owner->all, holding, NULL)) {
        holding_free(holding);
        return;
    }
    /* The worker's own output may be a CI job's, which is as public as the farm's pages. */
    g_autoptr(GPtrArray) secrets = wy_strings_new();
    wy_secrets_add_map(secrets, holding->spec->recipe.build.env);
    wy_secrets_mask_result(secrets, result);
    wy_log("attempt %" PRId64 ": %s", holding->spec->attempt,
           result->fault ? result->reason : "done");
    report(holding);
}

static void give_up(Holding *holding, const GError *problem)
{
    WyResult *result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s", problem->message);
    on_ended(result, holding);
}

/* Fetches the next input or, when all are here, starts the child. */
static void advance(Holding *holding)
{
    const WyActiveAttempts *owner = holding->owner;
    if (holding->run || holding->result)
        return;
    const char *sha256 = wy_list_at(holding->unfetched, 0);
    if (sha256) {
        g_autofree char *path = wy_blob_path(holding->folder, sha256);
        wy_link_pull(owner->link, holding->spec->attempt, sha256, path);
        return;
    }
    g_autoptr(GError) error = NULL;
    holding->run = wy_run_start(owner->loop, owner->workspace, holding->folder, holding->spec,
                                on_ended, holding, &error);
    if (error)
        give_up(holding, error);
}

static char *farm_path(const char *folder)
{
    return wy_path(folder, "farm");
}

static bool prepare(Holding *holding, GError **error)
{
    g_autoptr(GPtrArray) names = wy_map_keys(holding->spec->inputs);
    WY_EACH (const char, name, names) {
        const char *sha256 = g_hash_table_lookup(holding->spec->inputs, name);
        if (!wy_hash_is_valid(sha256))
            return wy_fail(error, WY_ERROR_INPUT, "the order's input %s has no valid hash", name);
        wy_strings_add_once(holding->unfetched, sha256);
    }
    g_autofree char *farm = farm_path(holding->folder);
    return wy_workspace_prepare(holding->owner->workspace, holding->folder, holding->spec, error) &&
           wy_file_write(farm, holding->owner->farm, -1, error);
}

static void start(WyActiveAttempts *attempts, const WyJobSpec *spec)
{
    g_autofree char *name =
        g_strdup_printf("%" PRId64 "-%04x", spec->attempt, g_random_int() & 0xffff);
    Holding *holding = add(attempts, wy_record_copy(&wy_job_spec_type, spec),
                           wy_path(attempts->workspace->folder, name));
    holding->known = true;
    g_autofree char *id = wy_build_config_id(&spec->target);
    wy_log("attempt %" PRId64 ": %s %s %s", spec->attempt, wy_stage_names[spec->stage],
           spec->project, id);

    g_autoptr(GError) error = NULL;
    if (prepare(holding, &error))
        advance(holding);
    else
        give_up(holding, error);
}

void wy_active_attempts_handle(WyActiveAttempts *attempts, const WyMessage *message)
{
    Holding *holding = find(attempts, message->attempt);
    if (message->type == WY_MESSAGE_START && message->order && attempts->farm && !holding) {
        start(attempts, message->order);
    } else if (message->type == WY_MESSAGE_RESUME && holding) {
        holding->known = true;
        holding->reported = false;
        holding->log_offset = message->offset;
        advance(holding);
    } else if (message->type == WY_MESSAGE_DROP && holding) {
        drop(holding);
    }
}

char *wy_active_attempts_locate(const WyActiveAttempts *attempts, int64_t attempt,
                                const char *sha256)
{
    const Holding *holding = find(attempts, attempt);
    return holding ? wy_blob_path(holding->folder, sha256) : NULL;
}

void wy_active_attempts_pulled(WyActiveAttempts *attempts, int64_t attempt, const GError *problem)
{
    Holding *holding = find(attempts, attempt);
    if (problem) {
        give_up(holding, problem);
        return;
    }
    g_ptr_array_remove_index(holding->unfetched, 0);
    advance(holding);
}

void wy_active_attempts_report(WyActiveAttempts *attempts)
{
    WY_EACH (Holding, holding, attempts->all)
        report(holding);
}

/* From one connection, or one start of the worker, to the next. */

void wy_active_attempts_disconnect(WyActiveAttempts *attempts)
{
    attempts->link = NULL;
    WY_EACH (Holding, holding, attempts->all)
        holding->known = false;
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
    WY_EACH (const Holding, holding, attempts->all)
        wy_strings_addf(numbers, "%" PRId64, holding->spec->attempt);
    return numbers;
}

static bool recover(WyActiveAttempts *attempts, const char *folder)
{
    g_autofree char *order_path = wy_path(folder, WY_ATTEMPT_SPEC);
    g_autofree char *path = farm_path(folder);
    g_autoptr(GString) farm = wy_file_read(path, WY_KIB, NULL);
    g_autoptr(WyJobSpec) spec = wy_record_load(&wy_job_spec_type, order_path, NULL);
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
