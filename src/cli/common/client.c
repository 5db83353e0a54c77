#include "wheelyard/cli/common/client.h"

#include "wheelyard/protocol/response.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/token.h"

#include <string.h>

#define STATUS_BUSY 503 /* the coordinator has done nothing, so the request may be sent again */
#define BUSY_TRIES 30

struct WyClient {
    const WyTransport *transport;
    void *context;
    bool served;
    char *url, *token; /* only over HTTP */
};

static GString *exchange(WyClient *client, WyHttpRequest request, const char *path, GError **error)
{
    g_autofree char *uri = g_strconcat("/api/v1", path, NULL);
    unsigned status;
    request.url = uri;
    g_autoptr(GString) body = client->transport->send(client->context, request, &status, error);
    for (int tries = 1; body && status == STATUS_BUSY && tries < BUSY_TRIES; tries++) {
        g_string_free(body, true);
        g_usleep(G_USEC_PER_SEC);
        body = client->transport->send(client->context, request, &status, error);
    }
    if (!body || status < 300)
        return g_steal_pointer(&body);
    wy_response_to_error(status, body, error);
    return NULL;
}

/* A pinned token travels only under TLS. */
static bool check_scheme(const WyClient *client, const char *pin, GError **error)
{
    return !pin || wy_matches("(?i)^https://", client->url) ||
           wy_fail(error, WY_ERROR_INPUT,
                   "this token is for the coordinator's HTTPS port, and is not sent in clear text; "
                   "give the https:// address that `wheelyard token create` printed");
}

static GString *send_http(void *context, WyHttpRequest request, unsigned *status, GError **error)
{
    const WyClient *client = context;
    g_autofree char *url = g_strconcat(client->url, request.url, NULL);
    g_autofree char *pin = wy_token_pin(client->token);
    if (!check_scheme(client, pin, error))
        return NULL;
    request.url = url;
    request.token = client->token;
    request.pin = pin;
    g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
    if (!reply)
        return NULL;
    *status = (unsigned)reply->status;
    return g_string_new_len(reply->body->str, (gssize)reply->body->len);
}

static bool put_blob(void *client, const char *path, const char *sha256, GError **error)
{
    g_autofree char *uri = g_strconcat("/blobs/", sha256, NULL);
    g_autoptr(GString) reply = exchange(client, (WyHttpRequest){"PUT", .upload = path}, uri, error);
    return reply;
}

WyClient *wy_client_new(const WyTransport *transport, void *context, bool served)
{
    WyClient *client = g_new(WyClient, 1);
    *client = (WyClient){.transport = transport, .context = context, .served = served};
    return client;
}

WyClient *wy_client_over_http(const char *url, const char *token)
{
    static const WyTransport http = {.send = send_http, .upload = put_blob};
    WyClient *client = wy_client_new(&http, NULL, true);
    g_autofree char *bare = wy_substitute("/+$", url, "");
    client->context = client;
    client->token = token && *token ? g_strstrip(g_strdup(token)) : NULL;
    g_autofree char *pin = wy_token_pin(client->token);
    client->url = g_strconcat(strstr(bare, "://") ? "" : pin ? "https://" : "http://", bare, NULL);
    return client;
}

void wy_client_free(WyClient *client)
{
    if (client->transport->close)
        client->transport->close(client->context);
    g_free(client->url);
    g_free(client->token);
    g_free(client);
}

bool wy_client_is_served(const WyClient *client)
{
    return client->served;
}

G_GNUC_PRINTF(4, 0)
static json_t *call(WyClient *client, const json_t *body, GError **error, const char *format,
                    va_list args)
{
    g_autofree char *path = g_strdup_vprintf(format, args);
    g_autofree char *json = body ? wy_json_text(body) : NULL;
    g_autoptr(GString) text =
        exchange(client, (WyHttpRequest){body ? "POST" : NULL, .json = json}, path, error);
    json_t *reply = text ? wy_json_parse(text->str, text->len, NULL) : NULL;
    if (text && !reply)
        wy_error_set(error, WY_ERROR_FAILED,
                     "the server does not answer in JSON; is it a coordinator?");
    return reply;
}

json_t *wy_client_get(WyClient *client, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *reply = call(client, NULL, error, format, args);
    va_end(args);
    return reply;
}

json_t *wy_client_post(WyClient *client, json_t *body, GError **error, const char *format, ...)
{
    g_autoptr(json_t) owned = body;
    va_list args;
    va_start(args, format);
    json_t *reply = call(client, owned, error, format, args);
    va_end(args);
    return reply;
}

GString *wy_client_get_text(WyClient *client, const char *path, GError **error)
{
    return exchange(client, (WyHttpRequest){0}, path, error);
}

char *wy_client_upload(WyClient *client, const char *path, GError **error)
{
    g_autofree char *sha256 = wy_hash_file(path, error);
    return sha256 && client->transport->upload(client->context, path, sha256, error)
               ? g_steal_pointer(&sha256)
               : NULL;
}

bool wy_client_has_credentials(const WyClient *client)
{
    return client->token || (client->url && wy_matches("^\\w+://[^/]*@", client->url));
}

WyLocalWheel *wy_client_download(WyClient *client, const char *path, const WyWheelLink *link,
                                 GError **error)
{
    /* Anything else could lengthen the host's name, and take the token there. */
    if (*path != '/')
        return wy_fail_null(error, WY_ERROR_FAILED, "the coordinator gave a malformed path");
    g_autofree char *url = g_strconcat(client->url, path, NULL);
    g_autofree char *pin = wy_token_pin(client->token);
    WyWheelLink served = *link;
    served.url = url;
    return check_scheme(client, pin, error)
               ? wy_wheel_link_fetch(&served, (WyDownloadOptions){client->token, pin}, error)
               : NULL;
}
