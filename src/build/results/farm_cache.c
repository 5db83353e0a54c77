#include "farm_cache.h"

#include "pipe.h"
#include "wheelyard/build/results/folder.h"

#define REPLY_TIMEOUT_S 60

struct WyFarmCache {
    char *folder;
    bool started;
    uv_loop_t loop;
    uv_timer_t timeout;
    WyPipe *pipe; /* NULL before it has started, and after it has failed */

    const WyMessage *question; /* NULL once it has its reply */
    int64_t size;
    GString *payload; /* what is to get it; or NULL */
};

WyFarmCache *wy_farm_cache_new(const char *relay_folder)
{
    WyFarmCache *cache = g_new0(WyFarmCache, 1);
    cache->folder = g_strdup(relay_folder);
    return cache;
}

void wy_farm_cache_free(WyFarmCache *cache)
{
    if (cache->pipe)
        wy_pipe_close(cache->pipe);
    if (cache->started) {
        uv_close((uv_handle_t *)&cache->timeout, NULL);
        uv_run(&cache->loop, UV_RUN_DEFAULT);
        uv_loop_close(&cache->loop);
    }
    g_free(cache->folder);
    g_free(cache);
}

/* After a broken connection, the reply to an earlier question may yet come. */
static bool answers(const WyMessage *reply, const WyMessage *question)
{
    return question &&
           (reply->size < 0 || question->type == WY_MESSAGE_CLAIM ||
            (wy_equal(reply->sha256, question->sha256) && reply->offset == question->offset));
}

static void on_reply(void *context, const WyMessage *reply)
{
    WyFarmCache *cache = context;
    if (!answers(reply, cache->question)) {
        wy_pipe_close(cache->pipe);
        return;
    }
    cache->question = NULL;
    cache->size = reply->size;
    if (cache->payload)
        g_string_append_len(cache->payload, reply->payload, (gssize)reply->payload_size);
}

static void on_closed(void *cache)
{
    ((WyFarmCache *)cache)->pipe = NULL;
}

static void on_timeout(uv_timer_t *timeout)
{
    wy_pipe_close(((WyFarmCache *)timeout->data)->pipe);
}

static void start(WyFarmCache *cache)
{
    static const WyPipeHandlers handlers = {on_reply, on_closed};
    if (cache->started || !cache->folder || uv_loop_init(&cache->loop) != 0)
        return;
    cache->started = true;
    uv_timer_init(&cache->loop, &cache->timeout);
    cache->timeout.data = cache;
    cache->pipe = wy_pipe_new(&cache->loop, &handlers, cache);
    wy_pipe_connect(cache->pipe, cache->folder);
}

/* Returns the reply's size, which is -1 for no. */
static int64_t ask(WyFarmCache *cache, const WyMessage *question, GString *payload,
                   int64_t timeout_s)
{
    start(cache);
    if (!cache->pipe)
        return -1;
    cache->question = question;
    cache->size = -1;
    cache->payload = payload;
    wy_pipe_send(cache->pipe, question);
    uv_update_time(&cache->loop);
    uv_timer_start(&cache->timeout, on_timeout, (uint64_t)timeout_s * 1000, 0);
    while (cache->question && cache->pipe)
        uv_run(&cache->loop, UV_RUN_ONCE);
    uv_timer_stop(&cache->timeout);
    cache->question = NULL;
    return cache->size;
}

bool wy_farm_cache_has(WyFarmCache *cache, const char *key)
{
    return ask(cache, &(WyMessage){WY_MESSAGE_GET, .sha256 = (char *)key}, NULL, REPLY_TIMEOUT_S) >=
           0;
}

GString *wy_farm_cache_get(WyFarmCache *cache, const char *key)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    for (;;) {
        const WyMessage get = {WY_MESSAGE_GET, .sha256 = (char *)key, .offset = (int64_t)entry->len,
                               .size = WY_MAX_CACHE_PART_BYTES};
        int64_t size = ask(cache, &get, entry, REPLY_TIMEOUT_S), have = (int64_t)entry->len;
        if (have == size)
            return g_steal_pointer(&entry);
        if (have > size || have == get.offset || size > WY_MAX_CACHE_ENTRY_BYTES)
            return NULL;
    }
}

bool wy_farm_cache_put(WyFarmCache *cache, const char *key, const char *data, size_t size)
{
    for (size_t done = 0; done < size; done += WY_MAX_CACHE_PART_BYTES) {
        const WyMessage put = {
            WY_MESSAGE_PUT,          .sha256 = (char *)key,
            .offset = (int64_t)done, .size = (int64_t)size,
            .payload = data + done,  .payload_size = MIN(size - done, WY_MAX_CACHE_PART_BYTES)};
        if (ask(cache, &put, NULL, REPLY_TIMEOUT_S) < 0)
            return false;
    }
    return true;
}

bool wy_farm_cache_claim(WyFarmCache *cache, const char *key, const char *toolchain, int64_t files,
                         int64_t patience_s)
{
    const WyMessage claim = {WY_MESSAGE_CLAIM, .sha256 = (char *)key, .text = (char *)toolchain,
                             .size = files};
    return ask(cache, &claim, NULL, MAX(patience_s, 1)) >= 0;
}
