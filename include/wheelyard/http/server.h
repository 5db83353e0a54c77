/* libmicrohttpd on the event loop: it adds tokens, uploads, ETags and ranges to the routes. */
#pragma once

#include "wheelyard/http/api.h"

#include <uv.h>

typedef struct WyServer WyServer;

typedef struct {
    const char *owner_token; /* a maintainer's that is not in the store */
    bool private;            /* reading needs a token too */
    const char *pem;         /* a certificate and its key, for HTTPS; must outlive the server */
} WyServerOptions;

/* With port 0, `address` is given the one that was chosen. The API must outlive the server. */
WyServer *wy_server_start(uv_loop_t *loop, const WyApi *api, const WyServerOptions *options,
                          struct sockaddr_storage *address, GError **error);
/* Frees it, once the loop has run dry. */
void wy_server_stop(WyServer *server);

/* Reads a Range header. False if it cannot be met; one that is not a single range asks for all. */
bool wy_range_parse(const char *header, int64_t size, int64_t *start, int64_t *length);
