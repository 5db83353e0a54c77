#include "wheelyard/build/results/relay.h"

#include "pipe.h"
#include "wheelyard/util/base/file.h"

#include <glib/gstdio.h>

#define MAX_CLIENTS 4096
/* Once the cache has left a question open for this long, no further compile waits for it. */
#define STALLED_MS 30000

struct WyRelay {
    uv_pipe_t listener;
    int descriptor; /* of the folder, through which the listener will remove its socket */
    int64_t attempt, last_request;
    WyRelaySend send;
    void *context;

    GHashTable *clients; /* by request */
    GHashTable *asked;   /* the requests that wait for the cache, even if their client has gone */
    uint64_t heard_at;   /* when the cache last replied, or was last free of questions */
};

/* One connection of a process of the build, which asks one question at a time. */
typedef struct {
    WyRelay *relay; /* NULL once that has closed */
    WyPipe *pipe;
    int64_t request;
    bool waits, has_claimed;
} Client;

static void answer(Client *client, const WyMessage *reply)
{
    if (client->waits)
        wy_pipe_send(client->pipe, reply);
    client->waits = false;
}

static void say_no(void *request, void *client, void *unused)
{
    answer(client, &(WyMessage){WY_MESSAGE_REPLY, .size = -1});
}

static bool is_stalled(WyRelay *relay)
{
    uint64_t now = uv_now(relay->listener.loop);
    if (g_hash_table_size(relay->asked) == 0)
        relay->heard_at = now;
    return now - relay->heard_at > STALLED_MS;
}

static void on_question(void *context, const WyMessage *given)
{
    Client *client = context;
    WyRelay *relay = client->relay;
    bool is_claim = given->type == WY_MESSAGE_CLAIM;
    if (client->waits || client->has_claimed ||
        !(is_claim || given->type == WY_MESSAGE_GET || given->type == WY_MESSAGE_PUT)) {
        wy_pipe_close(client->pipe);
        return;
    }
    const WyMessage question = {given->type,
                                .attempt = relay->attempt,
                                .request = client->request,
                                .sha256 = given->sha256,
                                .text = given->text,
                                .offset = given->offset,
                                .size = given->size,
                                .payload = given->payload,
                                .payload_size = given->payload_size};
    client->waits = true;
    client->has_claimed = is_claim;
    if (is_stalled(relay) || !relay->send(&question, relay->context))
        say_no(NULL, client, NULL);
    else if (!is_claim)
        g_hash_table_add(relay->asked, GSIZE_TO_POINTER(client->request));
}

static void on_client_closed(void *context)
{
    g_autofree Client *client = context;
    WyRelay *relay = client->relay;
    if (!relay)
        return;
    g_hash_table_remove(relay->clients, &client->request);
    if (client->has_claimed)
        relay->send(
            &(WyMessage){WY_MESSAGE_RELEASE, .attempt = relay->attempt, .request = client->request},
            relay->context);
}

static void on_connection(uv_stream_t *listener, int status)
{
    static const WyPipeHandlers handlers = {on_question, on_client_closed};
    WyRelay *relay = listener->data;
    if (status < 0)
        return;
    Client *client = g_new(Client, 1);
    *client =
        (Client){relay, wy_pipe_new(listener->loop, &handlers, client), ++relay->last_request};
    g_hash_table_insert(relay->clients, &client->request, client);
    wy_pipe_accept(client->pipe, listener);
    if (g_hash_table_size(relay->clients) > MAX_CLIENTS)
        wy_pipe_close(client->pipe);
}

void wy_relay_reply(WyRelay *relay, const WyMessage *reply)
{
    Client *client = g_hash_table_lookup(relay->clients, &reply->request);
    if (g_hash_table_remove(relay->asked, GSIZE_TO_POINTER(reply->request)))
        relay->heard_at = uv_now(relay->listener.loop);
    if (client)
        answer(client, reply);
}

void wy_relay_give_up(WyRelay *relay)
{
    g_hash_table_remove_all(relay->asked);
    g_hash_table_foreach(relay->clients, say_no, NULL);
}

/* Only this user can get there, since a worker's folder is private. */
WyRelay *wy_relay_open(uv_loop_t *loop, const char *folder, int64_t attempt, WyRelaySend send,
                       void *context, GError **error)
{
    WyRelay *relay = g_new(WyRelay, 1);
    *relay = (WyRelay){.listener.data = relay,
                       .attempt = attempt,
                       .send = send,
                       .context = context,
                       .clients = g_hash_table_new(g_int64_hash, g_int64_equal),
                       .asked = g_hash_table_new(NULL, NULL)};
    uv_pipe_init(loop, &relay->listener, false);
    g_autofree char *path = wy_pipe_short_path(folder, &relay->descriptor);
    int status = path ? uv_pipe_bind(&relay->listener, path) : relay->descriptor;
    if (status == 0)
        status = uv_listen((uv_stream_t *)&relay->listener, MAX_CLIENTS, on_connection);
    if (status == 0)
        return relay;
    wy_relay_close(relay);
    return wy_fail_null(error, WY_ERROR_FAILED, "cannot make a socket in %s: %s", folder,
                        uv_strerror(status));
}

static void on_listener_closed(uv_handle_t *listener)
{
    WyRelay *relay = listener->data;
    if (relay->descriptor >= 0)
        g_close(relay->descriptor, NULL);
    g_hash_table_unref(relay->clients);
    g_hash_table_unref(relay->asked);
    g_free(relay);
}

static void dismiss(void *request, void *pointer, void *unused)
{
    Client *client = pointer;
    client->relay = NULL;
    wy_pipe_close(client->pipe);
}

void wy_relay_close(WyRelay *relay)
{
    g_hash_table_foreach(relay->clients, dismiss, NULL);
    uv_close((uv_handle_t *)&relay->listener, on_listener_closed);
}

bool wy_relay_is_in(const char *folder)
{
    g_autofree char *path = wy_path(folder, WY_RELAY_SOCKET);
    return wy_file_exists(path);
}
