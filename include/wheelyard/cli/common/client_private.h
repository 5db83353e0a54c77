#pragma once

#include "wheelyard/cli/common/client.h"

#include "wheelyard/util/net/http.h"

/* The way that requests take: over HTTP, or into a state folder. Statuses are HTTP's either way. */
typedef struct {
    /* `request.url` is the path under the server's root. Returns the body of any reply. */
    GString *(*send)(WyClient *client, WyHttpRequest request, unsigned *status, GError **error);
    bool (*upload)(WyClient *client, const char *path, const char *sha256, GError **error);
    void (*close)(WyClient *client);
} WyTransport;

struct WyClient {
    const WyTransport *transport;
    char *url, *token; /* or, */
    WyApi api;
    WyStore *own_store;
};

WyClient *wy_client_over_http(const char *url, const char *token);

/* For want of --server. The client alone, which has no store, refuses. */
WyClient *wy_client_open_state(WyCli *cli, WyStoreAccess access, GError **error);
