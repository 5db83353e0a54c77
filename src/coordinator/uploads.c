/* Pulls the outputs of a worker's result into the store, one by one, before the result counts. */
#include "private.h"

#include "wheelyard/base/hash.h"

#include <glib/gstdio.h>
#include <inttypes.h>

typedef struct {
    WyCoordinator *c;
    int64_t attempt;
    char *worker;
    WyResult *result;
    char *sha256, *path; /* the output that is on its way, and its part so far */

    /* While `checking`, another thread has the three fields above and `error`. */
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

void wy_uploads_init(WyCoordinator *c)
{
    c->uploads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, upload_free);
}

void wy_uploads_forget(WyCoordinator *c, int64_t attempt)
{
    const Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    WyLink *link = upload ? wy_peers_link(c, upload->worker) : NULL;
    if (link)
        wy_link_forget(link, attempt);
    if (upload && upload->path && !upload->checking)
        g_remove(upload->path);
    g_hash_table_remove(c->uploads, &attempt);
}

static void finish(Upload *upload, const char *problem)
{
    WyResult *result = upload->result;
    if (problem)
        wy_result_set_fault(result, WY_FAULT_FARM, "%s", problem);
    if (upload->path)
        g_remove(upload->path);
    g_hash_table_steal(upload->c->uploads, &upload->attempt);
    wy_coordinator_step(upload->c,
                        &(WyEvent){WY_EVENT_RESULT, .worker = upload->worker,
                                   .attempt = upload->attempt, .fault = result->fault},
                        result);
    upload_free(upload);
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

/* If the worker is away, this stops here. It sends its result again, and the parts are still there.
 */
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
        WyLink *link = wy_peers_link(upload->c, upload->worker);
        if (link)
            wy_link_pull(link, upload->attempt, sha256, upload->path);
        return;
    }
    finish(upload, NULL);
}

void wy_uploads_begin(WyCoordinator *c, const char *worker, int64_t attempt, const WyResult *result)
{
    Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    if (!upload) {
        upload = g_new(Upload, 1);
        *upload = (Upload){c, attempt, g_strdup(worker), wy_record_copy(&wy_result_type, result),
                           .work.data = upload};
        if (result->fault)
            wy_result_set_fault(upload->result, result->fault, "%s",
                                result->reason ? result->reason : "no reason given");
        g_hash_table_insert(c->uploads, &upload->attempt, upload);
    }
    if (!upload->checking)
        pull_next(upload);
}

static void check(uv_work_t *work)
{
    Upload *upload = work->data;
    wy_store_admit_blob(upload->c->store, upload->path, upload->sha256, &upload->error);
}

static void on_checked(uv_work_t *work, int status)
{
    Upload *upload = work->data;
    upload->checking = false;
    if (g_hash_table_lookup(upload->c->uploads, &upload->attempt) != upload)
        upload_free(upload);
    else if (upload->error)
        finish(upload, upload->error->message);
    else
        pull_next(upload);
}

void wy_uploads_pulled(WyCoordinator *c, int64_t attempt, const char *problem)
{
    Upload *upload = g_hash_table_lookup(c->uploads, &attempt);
    if (upload && problem) {
        finish(upload, problem);
    } else if (upload) {
        upload->checking = true;
        uv_queue_work(c->loop, &upload->work, check, on_checked);
    }
}
