/* Pulls the outputs of a worker's result into the store, one by one, before the result counts. */
#include "private.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/log.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#define MAX_DAMAGED 3
#define PAUSE_MS 5000

typedef struct {
    WyCoordinator *c;
    int64_t attempt;
    char *worker;
    WyResult *result;
    char *sha256, *path; /* the output that is on its way, and its part so far */

    int damaged;        /* how often an output has come with the wrong hash */
    uint64_t resume_at; /* after this side could not store it; else 0 */

    GList *place; /* in the queue, while its next step is due */

    /* While `checking`, another thread has `sha256`, `path` and `error`. */
    bool checking;
    uv_work_t work;
    GError *error;
} Upload;

static void upload_free(void *pointer)
{
    Upload *upload = pointer;
    if (upload->checking)
        return; /* on_checked() finds that it was forgotten */
    wy_result_free(upload->result);
    g_clear_error(&upload->error);
    g_free(upload->worker);
    g_free(upload->sha256);
    g_free(upload->path);
    g_free(upload);
}

static void dequeue(Upload *upload)
{
    if (upload->place)
        g_queue_delete_link(&upload->c->upload_queue, g_steal_pointer(&upload->place));
}

void wy_uploads_init(WyCoordinator *c)
{
    c->uploads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, upload_free);
}

void wy_uploads_forget(WyCoordinator *c, const char *worker, int64_t attempt)
{
    Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    if (!upload || !wy_equal(upload->worker, worker))
        return;
    dequeue(upload);
    WyLink *link = wy_workers_link(c, worker);
    if (link)
        wy_link_forget(link, attempt);
    if (upload->path && !upload->checking)
        g_remove(upload->path);
    g_hash_table_remove(c->uploads, &attempt);
}

static void finish(Upload *upload)
{
    WyCoordinator *c = upload->c;
    if (upload->path)
        g_remove(upload->path);
    wy_coordinator_queue_result(c, upload->worker, upload->attempt,
                                g_steal_pointer(&upload->result));
    g_hash_table_remove(c->uploads, &upload->attempt);
}

static bool is_wanted(const Upload *upload, const char *name, const char *sha256)
{
    const WyResult *result = upload->result;
    g_autofree char *profile =
        g_str_equal(name, WY_BLOB_PROFILE) && wy_hash_is_valid(result->profile)
            ? wy_pipeline_profile_path(upload->c->store, result->profile)
            : NULL;
    return !result->fault && wy_hash_is_valid(sha256) &&
           !wy_store_has_blob(upload->c->store, sha256) && !(profile && wy_file_exists(profile));
}

/* If the worker is away, this stops here. It will send its result again, and the parts stay. */
static void pull_next(Upload *upload)
{
    g_autoptr(GPtrArray) names = wy_map_keys(upload->result->outputs);
    WY_EACH (const char, name, names) {
        const char *sha256 = g_hash_table_lookup(upload->result->outputs, name);
        if (!is_wanted(upload, name, sha256))
            continue;
        g_autofree char *file = g_strdup_printf("%" PRId64 "-%s", upload->attempt, sha256);
        wy_set(&upload->sha256, sha256);
        wy_take(&upload->path, wy_path(wy_store_folder(upload->c->store), WY_STATE_SCRATCH, file));
        WyLink *link = wy_workers_link(upload->c, upload->worker);
        if (link)
            wy_link_pull(link, upload->attempt, sha256, upload->path);
        return;
    }
    finish(upload);
}

bool wy_uploads_advance(WyCoordinator *c)
{
    Upload *upload = g_queue_peek_head(&c->upload_queue);
    if (!upload)
        return false;
    dequeue(upload);
    if (!upload->checking)
        pull_next(upload);
    return true;
}

static void enqueue(Upload *upload)
{
    WyCoordinator *c = upload->c;
    upload->resume_at = 0;
    if (upload->place)
        return;
    g_queue_push_tail(&c->upload_queue, upload);
    upload->place = c->upload_queue.tail;
}

void wy_uploads_begin(WyCoordinator *c, const char *worker, int64_t attempt, const WyResult *result)
{
    Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    if (!upload) {
        upload = g_new(Upload, 1);
        *upload = (Upload){c, attempt, g_strdup(worker), wy_record_copy(&wy_result_type, result),
                           .work.data = upload};
        wy_store_mask_result(c->store, attempt, upload->result);
        if (result->fault)
            wy_result_set_fault(upload->result, result->fault, "%s",
                                result->reason ? upload->result->reason : "no reason given");
        g_hash_table_insert(c->uploads, &upload->attempt, upload);
    }
    enqueue(upload);
}

/* An output may have taken hours, so it is given up only if the worker's own copy is no good. */
static void on_problem(Upload *upload, const GError *problem)
{
    bool is_damaged = g_error_matches(problem, WY_ERROR, WY_ERROR_INPUT);
    if (g_error_matches(problem, WY_ERROR, WY_ERROR_NOT_FOUND) ||
        (is_damaged && ++upload->damaged == MAX_DAMAGED)) {
        wy_result_set_fault(upload->result, WY_FAULT_FARM, "%s", problem->message);
        enqueue(upload);
        return;
    }
    wy_log("attempt %" PRId64 ": %s; it will be fetched again", upload->attempt, problem->message);
    g_remove(upload->path);
    upload->resume_at = uv_now(upload->c->loop) + (is_damaged ? 1 : PAUSE_MS);
}

void wy_uploads_tick(WyCoordinator *c)
{
    g_autoptr(GList) all = g_hash_table_get_values(c->uploads);
    for (const GList *each = all; each; each = each->next) {
        Upload *upload = each->data;
        if (upload->resume_at && upload->resume_at <= uv_now(c->loop))
            enqueue(upload);
    }
}

static void check(uv_work_t *work)
{
    Upload *upload = work->data;
    wy_store_admit_blob(upload->c->store, upload->path, upload->sha256, &upload->error);
}

static void on_checked(uv_work_t *work, int status)
{
    Upload *upload = work->data;
    g_autoptr(GError) error = g_steal_pointer(&upload->error);
    upload->checking = false;
    if (g_hash_table_lookup(upload->c->uploads, &upload->attempt) != upload)
        upload_free(upload);
    else if (error)
        on_problem(upload, error);
    else
        enqueue(upload);
}

void wy_uploads_pulled(WyCoordinator *c, int64_t attempt, const GError *problem)
{
    Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    if (upload && problem) {
        on_problem(upload, problem);
    } else if (upload) {
        upload->checking = true;
        uv_queue_work(c->loop, &upload->work, check, on_checked);
    }
}
