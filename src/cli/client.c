#include "client.h"

#include "wheelyard/base/hash.h"
#include "wheelyard/coordinator/coordinator.h"
#include "wheelyard/wire/http.h"
#include "wheelyard/wire/token.h"

#include <string.h>

struct WyClient {
    char *url, *token; /* or, */
    WyApi api;
    WyStore *own_store;
};

static WyClient *over_http(const char *url, const char *token)
{
    WyClient *client = g_new0(WyClient, 1);
    g_autofree char *bare = wy_substitute("/+$", url, "");
    client->url = g_strconcat(strstr(bare, "://") ? "" : "http://", bare, NULL);
    client->token = token && *token ? g_strstrip(g_strdup(token)) : NULL;
    return client;
}

static WyClient *over_running_coordinator(const char *state)
{
    g_autofree char *address_path = wy_path(state, WY_STATE_ADDRESS);
    g_autofree char *token_path = wy_path(state, WY_STATE_TOKEN);
    g_autoptr(WyCoordinatorAddress) address =
        wy_record_load(&wy_coordinator_address_type, address_path, NULL);
    g_autoptr(GString) token = wy_file_read(token_path, 4096, NULL);
    return address && address->http ? over_http(address->http, token ? token->str : NULL) : NULL;
}

WyClient *wy_client_over(const WyApi *api)
{
    WyClient *client = g_new0(WyClient, 1);
    client->api = *api;
    return client;
}

WyClient *wy_client_open(WyCli *cli, WyStoreAccess access, GError **error)
{
    if (cli->server && *cli->server)
        return over_http(cli->server, g_getenv("WHEELYARD_TOKEN"));

    g_autoptr(GError) problem = NULL;
    WyStore *store = wy_store_open(cli->state, access, &problem);
    WyClient *client = store ? wy_client_over(&(WyApi){store, cli->shelf}) : NULL;
    if (client)
        client->own_store = store;
    else if (g_error_matches(problem, WY_ERROR, WY_ERROR_BUSY))
        client = over_running_coordinator(cli->state);
    if (!client)
        g_propagate_error(error, g_steal_pointer(&problem));
    return client;
}

void wy_client_free(WyClient *client)
{
    g_clear_pointer(&client->own_store, wy_store_close);
    g_free(client->url);
    g_free(client->token);
    g_free(client);
}

bool wy_client_is_served(const WyClient *client)
{
    return !client->own_store;
}

static GString *exchange(WyClient *client, WyHttpRequest request, const char *path, GError **error)
{
    g_autofree char *target = g_strconcat(client->url ? client->url : "", "/api/v1", path, NULL);
    g_auto(WyResponse) response = {0};
    if (client->url) {
        g_autofree char *pin =
            g_str_has_prefix(target, "https:") ? wy_token_pin(client->token) : NULL;
        request.url = target;
        request.token = client->token;
        request.pin = pin;
        g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
        if (!reply)
            return NULL;
        response.status = (unsigned)reply->status;
        response.body = g_string_new_len(reply->body->str, (gssize)reply->body->len);
    } else {
        const WyRequest local = {request.method ? request.method : "GET", target,
                                 .authorised = true, .body = request.json,
                                 .body_size = request.json ? strlen(request.json) : 0};
        wy_api_handle(&client->api, &local, &response);
    }
    if (response.status < 300)
        return g_steal_pointer(&response.body);
    wy_response_to_error(response.status, response.body, error);
    return NULL;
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

static bool copy_into_store(const WyStore *store, const char *path, const char *sha256,
                            GError **error)
{
    if (wy_store_has_blob(store, sha256))
        return true;
    g_autofree char *scratch = wy_store_scratch_path(store);
    g_autoptr(FILE) copy = wy_file_open(scratch, "wb", error);
    return copy && wy_file_stream(path, wy_file_sink, copy, error) &&
           wy_store_admit_blob(store, scratch, sha256, error);
}

char *wy_client_upload(WyClient *client, const char *path, GError **error)
{
    g_autofree char *sha256 = wy_hash_file(path, error);
    if (!sha256)
        return NULL;
    g_autofree char *target = g_strconcat("/blobs/", sha256, NULL);
    g_autoptr(GString) reply =
        client->url ? exchange(client, (WyHttpRequest){"PUT", .upload = path}, target, error)
                    : NULL;
    bool stored =
        client->url ? reply != NULL : copy_into_store(client->api.store, path, sha256, error);
    return stored ? g_steal_pointer(&sha256) : NULL;
}
