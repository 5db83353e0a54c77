/* One connection to a relay's socket, from either side. It carries the protocol's frames. */
#pragma once

#include "wheelyard/protocol/frame.h"

#include <uv.h>

#define WY_RELAY_SOCKET "cache.socket"

/*
 * A socket's path may have only 107 bytes, so it is reached through an open descriptor of its
 * folder, which the caller closes after the socket. NULL if the folder cannot be opened.
 */
char *wy_pipe_short_path(const char *folder, int *descriptor);

typedef struct WyPipe WyPipe;

typedef struct {
    void (*message)(void *context, const WyMessage *message);
    /* Comes exactly once, from the loop. The pipe is then freed. */
    void (*closed)(void *context);
} WyPipeHandlers;

/* The new pipe has to be given its socket by one of the next two. A failure there closes it. */
WyPipe *wy_pipe_new(uv_loop_t *loop, const WyPipeHandlers *handlers, void *context);
void wy_pipe_accept(WyPipe *pipe, uv_stream_t *listener);
void wy_pipe_connect(WyPipe *pipe, const char *folder);

/* These do nothing once the pipe is closing. */
void wy_pipe_send(WyPipe *pipe, const WyMessage *message);
void wy_pipe_close(WyPipe *pipe);
