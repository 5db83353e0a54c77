/*
 * What clients may take: connections, time and memory. When one of them runs short, those who have
 * stalled give way. All of this belongs to the server's thread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct WyConnections WyConnections;
typedef struct WyConnection WyConnection;

typedef enum {
    WY_PHASE_HEADERS, /* as a new connection is */
    WY_PHASE_BODY,
    WY_PHASE_QUEUED, /* the wait is ours, so it is never closed */
    WY_PHASE_REPLY,
    WY_PHASE_IDLE,
} WyPhase;

#define WY_IDLE_TIMEOUT_S 120

WyConnections *wy_connections_new(void);
void wy_connections_free(WyConnections *all);
/* How many it lets stay open. */
unsigned wy_connections_limit(const WyConnections *all);
/* Closes those that are past their deadlines. */
void wy_connections_expire(WyConnections *all);

/* Past the limit, another is closed. The socket is only ever shut down; its owner closes it. */
WyConnection *wy_connection_new(WyConnections *all, int socket);
void wy_connection_free(WyConnection *connection);

bool wy_connection_is_loopback(const WyConnection *connection);
void wy_connection_enter(WyConnection *connection, WyPhase phase);
/* Each piece of a body earns more time. */
void wy_connection_received(WyConnection *connection, size_t size);

/*
 * Counts a body or a reply of `size` bytes as in memory for this connection, in place of its last.
 * One that several connections hold counts once. False if there is no room, of which some is kept
 * for those with `priority`.
 */
bool wy_connection_hold(WyConnection *connection, const void *buffer, size_t size, bool priority);
void wy_connection_release(WyConnection *connection);
