#include "sink_thread.h"

#define PIECES 8

struct WySinkThread {
    WySink sink;
    void *context;
    GThread *thread;
    GAsyncQueue *full, *spare; /* of GByteArrays; an empty one among the full is the end */
    GError *error;
};

/* After a failure it goes on taking pieces, so that the feeder never waits in vain. */
static void *drain(void *pointer)
{
    WySinkThread *self = pointer;
    for (bool more = true; more;) {
        GByteArray *piece = g_async_queue_pop(self->full);
        more = piece->len > 0;
        if (more && !self->error)
            self->sink(piece->data, piece->len, self->context, &self->error);
        g_async_queue_push(self->spare, g_byte_array_set_size(piece, 0));
    }
    return NULL;
}

WySinkThread *wy_sink_thread_start(WySink sink, void *context)
{
    WySinkThread *self = g_new(WySinkThread, 1);
    *self = (WySinkThread){sink, context, .full = g_async_queue_new(),
                           .spare = g_async_queue_new_full((GDestroyNotify)g_byte_array_unref)};
    for (int i = 0; i < PIECES; i++)
        g_async_queue_push(self->spare, g_byte_array_new());
    self->thread = g_thread_new("sink", drain, self);
    return self;
}

bool wy_sink_thread_feed(const void *data, size_t size, void *thread, GError **error)
{
    WySinkThread *self = thread;
    if (size > 0)
        g_async_queue_push(self->full,
                           g_byte_array_append(g_async_queue_pop(self->spare), data, (guint)size));
    return true;
}

bool wy_sink_thread_finish(WySinkThread *thread, GError **error)
{
    g_async_queue_push(thread->full, g_async_queue_pop(thread->spare));
    g_thread_join(thread->thread);
    bool succeeded = !thread->error;
    if (!succeeded)
        g_propagate_error(error, thread->error);
    g_async_queue_unref(thread->full);
    g_async_queue_unref(thread->spare);
    g_free(thread);
    return succeeded;
}
