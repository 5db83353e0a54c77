/*
 * libmicrohttpd on a thread of its own: it adds tokens, uploads, ETags and ranges to the routes.
 *
 *   I10 That thread runs no route, and only changes run on the caller's loop. So no request waits
 *       for one of another kind, and no read waits for a commit.
 */
#pragma once

#include "wheelyard/server/api/api.h"

#include <uv.h>

typedef struct WyServer WyServer;

typedef struct {
    const char *owner_token; /* a maintainer's that is not in the store */
    bool private;            /* reading needs a token too */
    /* Over loopback it answers only to local names and to these two lists. */
    GPtrArray *own_names;
    GPtrArray *allowed_hosts; /* unless this is empty, the same goes for every other address */
} WyServerOptions;

/* Changes run on `loop`, the caller's. The API and its `live` must outlive the server. */
WyServer *wy_server_new(uv_loop_t *loop, const WyApi *api, const WyServerOptions *options,
                        GError **error);
/*
 * Before it starts. With port 0, `address` is given the one that was chosen. `pem` is NULL, or a
 * certificate and its key for HTTPS, which must outlive the server.
 */
bool wy_server_listen(WyServer *server, struct sockaddr_storage *address, const char *pem,
                      GError **error);
void wy_server_start(WyServer *server);
/* Lowers the priority of a thread that may keep a core busy for seconds, so that pages go first. */
void wy_server_yield(void);
/* Reads see the API's `live` as it was at the last call of this. */
void wy_server_refresh(WyServer *server);
/* Frees it at the next turn of the loop, whether or not it was started. */
void wy_server_stop(WyServer *server);

/* Reads a Range header. False if it cannot be met; one that is not a single range asks for all. */
bool wy_range_parse(const char *header, int64_t size, int64_t *start, int64_t *length);
