/* The API, whether it is a coordinator's over HTTP or a state folder's in this process. */
#pragma once

#include "wheelyard/cli/common/cli.h"
#include "wheelyard/compat/sources/download.h"
#include "wheelyard/util/net/http.h"

typedef struct WyClient WyClient;

typedef enum { WY_CLIENT_READ, WY_CLIENT_WRITE } WyClientAccess;

/* How requests reach the API. Statuses are HTTP's, even with no socket. */
typedef struct {
    /* `request.url` is the path under the server's root. Returns the body of any reply. */
    GString *(*send)(void *context, WyHttpRequest request, unsigned *status, GError **error);
    bool (*upload)(void *context, const char *path, const char *sha256, GError **error);
    void (*close)(void *context); /* may be NULL */
} WyTransport;

/* Commands use wy_client_open(), which chooses between these. */
WyClient *wy_client_new(const WyTransport *transport, void *context, bool served);
WyClient *wy_client_over_http(const char *url, const char *token);
void wy_client_free(WyClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyClient, wy_client_free)

/* Whether a coordinator is behind it, so that queued work gets done. */
bool wy_client_is_served(const WyClient *client);

/* Paths are under /api/v1. A POST takes its body. */
json_t *wy_client_get(WyClient *client, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
json_t *wy_client_post(WyClient *client, json_t *body, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
GString *wy_client_get_text(WyClient *client, const char *path, GError **error);

/* Stores a file as a blob, and returns its sha256. */
char *wy_client_upload(WyClient *client, const char *path, GError **error);

/* Whether it sends a token, or a password that is in the URL. */
bool wy_client_has_credentials(const WyClient *client);
/* For such a client: wy_wheel_link_fetch() from the coordinator's `path`, such as /whl/... */
WyLocalWheel *wy_client_download(WyClient *client, const char *path, const WyWheelLink *link,
                                 GError **error);
