#include "queues.h"

#include "wheelyard/server/http/server.h"
#include "wheelyard/util/base/file.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SLOW_NICENESS 10

static const struct {
    const char *name;
    guint threads, capacity;
    bool slow;
} kinds[] = {
    [WY_REQUEST_INSTALL] = {"installs", .threads = 2, .capacity = 512},
    [WY_REQUEST_QUERY] = {"queries", .threads = 2, .capacity = 256},
    [WY_REQUEST_REPORT] = {"reports", .threads = 2, .capacity = 128, .slow = true},
    [WY_REQUEST_PASTE] = {"pastes", .threads = 1, .capacity = 16, .slow = true},
    [WY_REQUEST_UPLOAD] = {"uploads", .threads = 2, .capacity = 64},
    [WY_REQUEST_CHANGE] = {"changes", .threads = 0, .capacity = 128},
};

struct WyQueues {
    const WyApi *api;
    GAsyncQueue *waiting[G_N_ELEMENTS(kinds)], *finished;
    guint lengths[G_N_ELEMENTS(kinds)]; /* of items that were added and are not yet done */
    GPtrArray *readers;
    uv_async_t wake_writer, wake_server;

    GMutex lock; /* of `live` */
    WyLive *live;

    void (*stopped)(void *context);
    void *context;
};

typedef struct {
    WyQueues *queues;
    WyRequestKind kind;
    WyApi api;
    GThread *thread;
} Reader;

static WyQueued end_of_work;

static void run(WyQueues *queues, WyQueued *item, const WyApi *api)
{
    item->run(item, api);
    g_async_queue_push(queues->finished, item);
    uv_async_send(&queues->wake_server);
}

static void finish_all(WyQueues *queues, GAsyncQueue *items)
{
    for (WyQueued *item; (item = g_async_queue_try_pop(items));) {
        queues->lengths[item->kind]--;
        item->done(item);
    }
}

static void on_finished(uv_async_t *wake)
{
    WyQueues *queues = wake->data;
    finish_all(queues, queues->finished);
}

/* One to a turn, so that workers are heard between them. */
static void on_change(uv_async_t *wake)
{
    WyQueues *queues = wake->data;
    WyQueued *item = g_async_queue_try_pop(queues->waiting[WY_REQUEST_CHANGE]);
    if (!item)
        return;
    uv_async_send(wake);
    run(queues, item, queues->api);
}

bool wy_queues_add(WyQueues *queues, WyQueued *item)
{
    WyRequestKind kind = item->kind;
    if (queues->stopped || queues->lengths[kind] >= kinds[kind].capacity)
        return false;
    queues->lengths[kind]++;
    g_async_queue_push(queues->waiting[kind], item);
    if (kind == WY_REQUEST_CHANGE)
        uv_async_send(&queues->wake_writer);
    return true;
}

/* Readers. */

void wy_queues_refresh(WyQueues *queues)
{
    WyLive *live = wy_record_copy(&wy_live_type, queues->api->live);
    g_mutex_lock(&queues->lock);
    wy_live_free(queues->live);
    queues->live = live;
    g_mutex_unlock(&queues->lock);
}

static WyLive *copy_live(WyQueues *queues)
{
    g_mutex_lock(&queues->lock);
    WyLive *live = wy_record_copy(&wy_live_type, queues->live);
    g_mutex_unlock(&queues->lock);
    return live;
}

void wy_server_yield(void)
{
    id_t self = (id_t)syscall(SYS_gettid); /* on Linux, a priority is a thread's own */
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + SLOW_NICENESS);
}

static void *reader_main(void *pointer)
{
    Reader *reader = pointer;
    WyQueues *queues = reader->queues;
    if (kinds[reader->kind].slow)
        wy_server_yield();
    for (WyQueued *item;
         (item = g_async_queue_pop(queues->waiting[reader->kind])) != &end_of_work;) {
        g_autoptr(WyLive) live = copy_live(queues);
        WyApi api = reader->api;
        api.live = live;
        run(queues, item, &api);
    }
    return NULL;
}

static void reader_free(void *pointer)
{
    Reader *reader = pointer;
    wy_profile_set_free(reader->api.profile_set);
    wy_store_close(reader->api.store);
    g_free(reader);
}

static bool add_reader(WyQueues *queues, WyRequestKind kind, GError **error)
{
    const char *folder = wy_store_folder(queues->api->store);
    g_autofree char *profiles = wy_path(folder, WY_STATE_PROFILES);
    WyStore *store = wy_store_open(folder, WY_STORE_READ, error);
    if (!store)
        return false;
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){queues, kind, *queues->api};
    reader->api.store = store;
    reader->api.profile_set = wy_profile_set_open(profiles);
    reader->api.changed = NULL;
    g_ptr_array_add(queues->readers, reader);
    return true;
}

/* Starting and stopping. */

WyQueues *wy_queues_start(uv_loop_t *writer, uv_loop_t *server, const WyApi *api, GError **error)
{
    WyQueues *queues = g_new(WyQueues, 1);
    *queues = (WyQueues){api, .finished = g_async_queue_new(),
                         .readers = g_ptr_array_new_with_free_func(reader_free)};
    g_mutex_init(&queues->lock);
    bool opened = true;
    for (WyRequestKind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        queues->waiting[kind] = g_async_queue_new();
        for (guint i = 0; opened && i < kinds[kind].threads; i++)
            opened = add_reader(queues, kind, error);
    }
    if (!opened) {
        wy_queues_free(queues);
        return NULL;
    }

    uv_async_init(writer, &queues->wake_writer, on_change);
    uv_async_init(server, &queues->wake_server, on_finished);
    queues->wake_writer.data = queues->wake_server.data = queues;
    wy_queues_refresh(queues);
    WY_EACH (Reader, reader, queues->readers)
        reader->thread = g_thread_new(kinds[reader->kind].name, reader_main, reader);
    return queues;
}

static void on_closed(uv_handle_t *wake)
{
    WyQueues *queues = wake->data;
    WY_EACH (Reader, reader, queues->readers)
        g_async_queue_push_front(queues->waiting[reader->kind], &end_of_work);
    WY_EACH (Reader, reader, queues->readers)
        g_thread_join(reader->thread);
    finish_all(queues, queues->finished);
    for (WyRequestKind kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        finish_all(queues, queues->waiting[kind]);
    uv_close((uv_handle_t *)&queues->wake_server, NULL);
    queues->stopped(queues->context);
}

/* The rest waits for a later turn, since a change that is still running may be the caller. */
void wy_queues_stop(WyQueues *queues, void (*stopped)(void *context), void *context)
{
    queues->stopped = stopped;
    queues->context = context;
    uv_close((uv_handle_t *)&queues->wake_writer, on_closed);
}

void wy_queues_free(WyQueues *queues)
{
    for (WyRequestKind kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        g_async_queue_unref(queues->waiting[kind]);
    g_async_queue_unref(queues->finished);
    g_ptr_array_unref(queues->readers);
    g_mutex_clear(&queues->lock);
    wy_live_free(queues->live);
    g_free(queues);
}
