/*
 * The farm's compile cache. The loop only passes questions on: other threads read, write and evict
 * (I7). A fault here is a miss for the worker, and never halts the coordinator.
 */
#include "private.h"

#include "wheelyard/build/results/folder.h"
#include "wheelyard/util/base/hash.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#define MAX_WAITING_BYTES (256 * WY_MIB) /* of questions that have yet to be answered */
#define SPARED_DISK_BYTES (256 * WY_MIB)

struct WyCompileCache {
    WyCoordinator *c;
    char *folder;
    int64_t waiting;

    /* As the last eviction found them, and with all that has come since. */
    int64_t size, limit;
    bool evicting;
};

/* Another thread has it until on_answered(). */
typedef struct {
    uv_work_t work;
    WyCompileCache *cache;
    char *worker, *key, *partial;
    WyMessage reply;
    int64_t size;   /* as the question gave it */
    int64_t weight; /* what it counts as, in memory and on the disk */
    GString *bytes;
} Question;

typedef struct {
    uv_work_t work;
    WyCompileCache *cache;
    int64_t counted, kept, limit;
} Eviction;

/* Eviction. */

/* It leaves a tenth free, so that the next one is not due at once. */
static void evict(uv_work_t *work)
{
    Eviction *eviction = work->data;
    const WyCoordinator *c = eviction->cache->c;
    eviction->limit = wy_state_compile_cache_limit(wy_store_folder(c->store),
                                                   c->config->gc ? c->config->gc->max_size : 0);
    const WyCacheLimits limits = {eviction->limit - eviction->limit / 10};
    eviction->kept = wy_cache_folder_trim(eviction->cache->folder, &limits).kept;
}

static void evict_if_due(WyCompileCache *cache);

static void on_evicted(uv_work_t *work, int status)
{
    g_autofree Eviction *eviction = work->data;
    WyCompileCache *cache = eviction->cache;
    bool has_grown = cache->size > eviction->counted;
    cache->size += eviction->kept - eviction->counted;
    cache->limit = eviction->limit;
    cache->evicting = false;
    if (has_grown)
        evict_if_due(cache);
}

static void evict_if_due(WyCompileCache *cache)
{
    if (cache->evicting || cache->size <= cache->limit)
        return;
    Eviction *eviction = g_new(Eviction, 1);
    *eviction = (Eviction){{.data = eviction}, cache, cache->size};
    cache->evicting = true;
    uv_queue_work(cache->c->loop, &eviction->work, evict, on_evicted);
}

/* Questions. */

static void get(uv_work_t *work)
{
    Question *question = work->data;
    g_autofree char *path = wy_cache_folder_entry(question->cache->folder, question->key);
    int64_t size = wy_file_size(path), offset = question->reply.offset;
    g_autoptr(GString) part =
        wy_file_read_part(path, offset, MIN(question->size, WY_MAX_CACHE_PART_BYTES), NULL);
    if (!part)
        return;
    wy_file_touch(path);
    g_string_append_len(question->bytes, part->str, (gssize)part->len);
    question->reply.size = size;
    question->reply.payload = question->bytes->str;
    question->reply.payload_size = question->bytes->len;
}

static bool append(const char *path, int64_t offset, const GString *bytes)
{
    g_autoptr(FILE) file = offset == 0 || offset == wy_file_size(path)
                               ? wy_file_open(path, offset ? "ab" : "wb", NULL)
                               : NULL;
    return file && fwrite(bytes->str, 1, bytes->len, file) == bytes->len && fflush(file) == 0;
}

/* A full disk would halt the coordinator, so the cache stops well before that. */
static void put(uv_work_t *work)
{
    Question *question = work->data;
    const char *folder = question->cache->folder;
    g_mkdir(folder, 0700); /* the state folder itself may be open to others */
    g_autofree char *path = wy_cache_folder_partial(folder, question->partial);
    int64_t end = question->reply.offset + (int64_t)question->bytes->len;
    if (end > question->size || wy_state_free_space(folder) < SPARED_DISK_BYTES + question->size ||
        !append(path, question->reply.offset, question->bytes))
        g_remove(path);
    else if (end < question->size || wy_cache_folder_admit(folder, question->key, path))
        question->reply.size = end;
}

static void on_answered(uv_work_t *work, int status)
{
    g_autofree Question *question = work->data;
    WyCompileCache *cache = question->cache;
    cache->waiting -= question->weight;
    wy_workers_send(cache->c, question->worker, &question->reply);
    if (question->partial && question->reply.size >= 0) {
        cache->size += question->weight;
        evict_if_due(cache);
    }
    g_string_free(question->bytes, true);
    g_free(question->reply.sha256);
    g_free(question->worker);
    g_free(question->key);
    g_free(question->partial);
}

/* One project's builds cannot read or replace another's entries. */
static char *key_for(const WyJob *job, const char *given)
{
    g_autofree char *name = g_strjoin(" ", job->project, given, NULL);
    return wy_hash_bytes(name, strlen(name));
}

void wy_compile_cache_ask(WyCompileCache *cache, const char *worker, const WyMessage *message)
{
    const WyJob *job = wy_scheduler_job_of(cache->c->dispatcher.sched, worker, message->attempt);
    WyMessage reply = {WY_MESSAGE_REPLY, .attempt = message->attempt, .request = message->request,
                       .offset = message->offset, .size = -1};
    if (!job || job->demand.stage != WY_STAGE_BUILD || !wy_hash_is_valid(message->sha256) ||
        message->size < 0 || message->size > WY_MAX_CACHE_ENTRY_BYTES ||
        cache->waiting >= MAX_WAITING_BYTES) {
        wy_workers_send(cache->c, worker, &reply);
        return;
    }
    reply.sha256 = g_strdup(message->sha256);
    Question *question = g_new(Question, 1);
    *question =
        (Question){.work.data = question,
                   .cache = cache,
                   .worker = g_strdup(worker),
                   .key = key_for(job, message->sha256),
                   .reply = reply,
                   .size = message->size,
                   .weight = MAX((int64_t)message->payload_size, WY_MIN_CACHE_ENTRY_BYTES),
                   .bytes = g_string_new_len(message->payload, (gssize)message->payload_size)};
    if (message->type == WY_MESSAGE_PUT)
        question->partial = g_strdup_printf("%" PRId64 "-%" PRId64 "-%s", message->attempt,
                                            message->request, question->key);
    else
        g_string_truncate(question->bytes, 0);
    cache->waiting += question->weight;
    uv_queue_work(cache->c->loop, &question->work, question->partial ? put : get, on_answered);
}

/* Its limit starts as 0, so the first entry that comes has the folder measured. */
WyCompileCache *wy_compile_cache_new(WyCoordinator *c)
{
    WyCompileCache *cache = g_new(WyCompileCache, 1);
    *cache = (WyCompileCache){c, wy_path(wy_store_folder(c->store), WY_STATE_COMPILES)};
    return cache;
}

void wy_compile_cache_free(WyCompileCache *cache)
{
    g_free(cache->folder);
    g_free(cache);
}
