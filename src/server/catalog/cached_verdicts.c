#include "wheelyard/server/catalog/cached_verdicts.h"

#include "wheelyard/server/db/catalog.h"
#include "wheelyard/util/base/log.h"

/* A batch is one commit, and is as long as a coordinator that stops may have to wait. */
#define BATCH_WHEELS 100
#define BATCH_US G_USEC_PER_SEC

typedef struct {
    int64_t last; /* the id of the last wheel that was judged, in this batch or before it */
    guint count;
    int64_t wheels[BATCH_WHEELS];
    GPtrArray *keys[BATCH_WHEELS];
} Batch;

static void judge(Batch *batch, WyStore *store)
{
    int64_t deadline = g_get_monotonic_time() + BATCH_US;
    while (batch->count < BATCH_WHEELS && (!batch->count || g_get_monotonic_time() < deadline)) {
        int64_t id = wy_store_next_stale(store, batch->last);
        if (!id)
            return;
        batch->last = id;
        g_autoptr(WyManifest) manifest = wy_store_manifest(store, id);
        if (!manifest)
            continue;
        batch->wheels[batch->count] = id;
        batch->keys[batch->count++] = wy_catalog_ruled_out(manifest);
    }
}

static void empty(Batch *batch)
{
    while (batch->count > 0)
        g_ptr_array_unref(batch->keys[--batch->count]);
}

static bool commit(Batch *batch, WyStore *store, GError **error)
{
    wy_store_begin(store);
    for (guint i = 0; i < batch->count; i++)
        wy_store_set_cached_verdicts(store, batch->wheels[i], batch->keys[i]);
    empty(batch);
    return wy_store_commit(store, error);
}

bool wy_cached_verdicts_refresh(WyStore *store, GError **error)
{
    Batch batch = {0};
    for (judge(&batch, store); batch.count > 0; judge(&batch, store))
        if (!commit(&batch, store, error))
            return false;
    return wy_store_check(store, error);
}

struct WyVerdictRefresher {
    uv_work_t work;
    char *folder;
    WyStore *store; /* NULL once it is stopped */
    bool busy;
    Batch batch;
    GError *error;
};

static void refresher_free(WyVerdictRefresher *refresher)
{
    empty(&refresher->batch);
    g_clear_error(&refresher->error);
    g_free(refresher->folder);
    g_free(refresher);
}

static void judge_on_thread(uv_work_t *work)
{
    WyVerdictRefresher *refresher = work->data;
    g_autoptr(WyStore) reader = wy_store_open(refresher->folder, WY_STORE_READ, &refresher->error);
    if (!reader)
        return;
    judge(&refresher->batch, reader);
    wy_store_check(reader, &refresher->error);
}

static void on_judged(uv_work_t *work, int status)
{
    WyVerdictRefresher *refresher = work->data;
    if (!refresher->store) {
        refresher_free(refresher);
        return;
    }
    refresher->busy = !refresher->error && refresher->batch.count > 0 &&
                      commit(&refresher->batch, refresher->store, &refresher->error);
    if (refresher->busy)
        uv_queue_work(work->loop, work, judge_on_thread, on_judged);
    else if (refresher->error)
        wy_log("the catalog's verdicts were not renewed: %s", refresher->error->message);
}

WyVerdictRefresher *wy_verdict_refresher_start(uv_loop_t *loop, WyStore *store)
{
    WyVerdictRefresher *refresher = g_new(WyVerdictRefresher, 1);
    *refresher = (WyVerdictRefresher){.work.data = refresher, .store = store};
    refresher->folder = g_strdup(wy_store_folder(store));
    refresher->busy = wy_store_next_stale(store, 0) != 0;
    if (refresher->busy)
        uv_queue_work(loop, &refresher->work, judge_on_thread, on_judged);
    return refresher;
}

void wy_verdict_refresher_stop(WyVerdictRefresher *refresher)
{
    refresher->store = NULL;
    if (!refresher->busy)
        refresher_free(refresher);
}
