/* One request, from its first line until its reply has gone: the HTTP library's callbacks. */
#pragma once

#include "connections.h"
#include "page_cache.h"
#include "queues.h"
#include "wheelyard/server/http/server.h"

#include <microhttpd.h>

/* What the requests of every listener share. It belongs to the server's thread. */
typedef struct {
    WyServerOptions options;
    bool private_operations;
    char *owner;    /* the hash of the owner's token */
    WyStore *store; /* only for what one row answers */
    WyPageCache *cache;
    WyQueues *queues;
    WyConnections *connections;
    void (*resumed)(void *context); /* the library has a reply to send */
    void *context;
} WyExchanges;

/* The first argument of each is the WyExchanges. */
void wy_exchange_on_socket(void *all, struct MHD_Connection *http, void **state,
                           enum MHD_ConnectionNotificationCode event);
void *wy_exchange_on_first_line(void *all, const char *target, struct MHD_Connection *http);
enum MHD_Result wy_exchange_on_request(void *all, struct MHD_Connection *http, const char *url,
                                       const char *method, const char *version, const char *data,
                                       size_t *size, void **state);
void wy_exchange_on_completed(void *all, struct MHD_Connection *http, void **state,
                              enum MHD_RequestTerminationCode how);
