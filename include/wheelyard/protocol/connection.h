/*
 * One connection between a coordinator and a worker, on an event loop. It carries messages, keeps
 * a heartbeat, and moves blobs. A blob is pulled a chunk at a time, so that a transfer can resume
 * from whatever is on disk and never holds up a heartbeat by more than one chunk.
 */
#pragma once

#include "wheelyard/protocol/frame.h"
#include "wheelyard/util/net/address.h"
#include "wheelyard/util/net/tls.h"

#include <uv.h>

typedef struct WyLink WyLink;

typedef struct {
    /* Any message but a heartbeat or a part of a transfer. */
    void (*message)(void *context, const WyMessage *message);
    /* The path of a blob that the peer wants for an attempt, or NULL. */
    char *(*locate)(void *context, int64_t attempt, const char *sha256);
    /*
     * The end of a pull. With no `problem` the file is whole, though nothing has checked its hash.
     * WY_ERROR_NOT_FOUND means that the peer has lost the blob; any other error is this side's.
     */
    void (*pulled)(void *context, int64_t attempt, const GError *problem);
    /* Comes exactly once, from the loop, and ends every pull. The link is then freed. */
    void (*closed)(void *context, const char *why);
} WyLinkHandlers;

/* The new link has to be given its socket by one of the next three. A failure there closes it. */
WyLink *wy_link_new(uv_loop_t *loop, const WyLinkHandlers *handlers, void *context);
void wy_link_accept(WyLink *link, uv_stream_t *listener, const WyIdentity *identity);
void wy_link_adopt(WyLink *link, uv_os_sock_t socket);
/* With a pin it speaks TLS. The other side follows suit. */
void wy_link_connect(WyLink *link, const struct sockaddr *address, const char *pin);

bool wy_link_is_encrypted(const WyLink *link);
/* Whether the other side is a process of this one's user, on this machine. */
bool wy_link_peer_is_own(const WyLink *link);
/* Until this, an accepted link has a few seconds to send one small message, and moves no blob. */
void wy_link_trust(WyLink *link);

/* Does nothing once the link is closing. */
void wy_link_send(WyLink *link, const WyMessage *message);
/* Whether the peer is slow to take what has been sent. */
bool wy_link_is_congested(const WyLink *link);

/* Appends a blob to `path` until it is whole. An attempt has one pull at a time. */
void wy_link_pull(WyLink *link, int64_t attempt, const char *sha256, const char *path);
void wy_link_forget(WyLink *link, int64_t attempt);

void wy_link_close(WyLink *link, const char *why);

#define WY_DEFAULT_WORKER_ADDRESS "127.0.0.1:8471"
