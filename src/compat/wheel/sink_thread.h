/*
 * Runs a sink on a thread of its own, so that whoever feeds it can make the next piece meanwhile.
 */
#pragma once

#include "wheelyard/util/base/file.h"

typedef struct WySinkThread WySinkThread;

WySinkThread *wy_sink_thread_start(WySink sink, void *context);
/* A WySink that passes a copy on. It waits if a few pieces are waiting already. */
bool wy_sink_thread_feed(const void *data, size_t size, void *thread, GError **error);
/* Waits for the last piece, gives the sink's error if it had one, and frees the thread. */
bool wy_sink_thread_finish(WySinkThread *thread, GError **error);
