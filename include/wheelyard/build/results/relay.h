/*
 * A build reaches the farm's cache through its worker, which passes each question on over the
 * connection that it has anyway. So the cache needs no port of its own, no build sees a token, and
 * a container needs no network. The way in is a socket in the attempt's folder.
 */
#pragma once

#include "wheelyard/protocol/frame.h"

#include <uv.h>

typedef struct WyRelay WyRelay;

/* Sends a question to the coordinator, and says whether it could. */
typedef bool (*WyRelaySend)(const WyMessage *question, void *context);

WyRelay *wy_relay_open(uv_loop_t *loop, const char *folder, int64_t attempt, WyRelaySend send,
                       void *context, GError **error);
/* `send` is not called again. */
void wy_relay_close(WyRelay *relay);

void wy_relay_reply(WyRelay *relay, const WyMessage *reply);
/* The coordinator has gone, so every open question is answered with no. */
void wy_relay_give_up(WyRelay *relay);

/* For the build: whether a worker has opened one in this folder. */
bool wy_relay_is_in(const char *folder);
