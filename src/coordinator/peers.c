/* The workers' connections. */
#include "private.h"

#include "wheelyard/base/log.h"

#define MAX_SLOTS 1024
#define BACKLOG 512

typedef struct {
    WyCoordinator *c;
    WyLink *link;
    char *name, *instance; /* once it has been welcomed */
} Peer;

WyLink *wy_peers_link(const WyCoordinator *c, const char *worker)
{
    const Peer *peer = g_hash_table_lookup(c->peers, worker);
    return peer ? peer->link : NULL;
}

void wy_peers_send(WyCoordinator *c, const char *worker, const WyMessage *message)
{
    WyLink *link = wy_peers_link(c, worker);
    if (link)
        wy_link_send(link, message);
}

static char *objection(const WyCoordinator *c, const WyMessage *hello)
{
    const WyOffer *offer = hello->offer;
    if (hello->protocol != WY_PROTOCOL_VERSION)
        return g_strdup_printf(
            "the coordinator speaks protocol %d; use a worker of its version, " WY_VERSION,
            WY_PROTOCOL_VERSION);
    if (!offer || !offer->instance || offer->local || offer->slots < 1 || offer->slots > MAX_SLOTS)
        return g_strdup_printf("a worker needs from 1 to %d slots", MAX_SLOTS);
    if (!offer->name || !wy_matches("^[\\w.@-]{1,128}$", offer->name) ||
        g_str_equal(offer->name, WY_LOCAL_WORKER))
        return g_strdup("choose another --name, of letters, digits, \".\" and \"-\"");
    const Peer *namesake = g_hash_table_lookup(c->peers, offer->name);
    if (namesake && !g_str_equal(namesake->instance, offer->instance))
        return g_strdup_printf("another worker is called %s; choose another --name", offer->name);
    return NULL;
}

static void on_hello(Peer *peer, const WyMessage *hello)
{
    WyCoordinator *c = peer->c;
    g_autofree char *why = objection(c, hello);
    if (why) {
        wy_link_send(peer->link, &(WyMessage){WY_MESSAGE_REFUSE, .text = why});
        wy_link_close(peer->link, why);
        return;
    }

    /* The same worker again: its old connection is dead, though we had not noticed. */
    Peer *old = g_hash_table_lookup(c->peers, hello->offer->name);
    if (old) {
        g_hash_table_remove(c->peers, old->name);
        wy_set(&old->name, NULL);
        wy_link_close(old->link, "the worker has connected again");
    }
    peer->name = g_strdup(hello->offer->name);
    peer->instance = g_strdup(hello->offer->instance);
    g_hash_table_insert(c->peers, peer->name, peer);
    wy_log("worker %s joined", peer->name);
    wy_link_send(peer->link, &(WyMessage){WY_MESSAGE_WELCOME, .farm = c->farm});

    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int64_t));
    if (wy_equal(hello->farm, c->farm))
        WY_EACH (const char, attempt, hello->held)
            g_array_append_vals(held, &(int64_t){g_ascii_strtoll(attempt, NULL, 10)}, 1);
    wy_coordinator_step(c, &(WyEvent){WY_EVENT_JOIN, .offer = hello->offer, .held = held}, NULL);
}

static void on_message(void *context, const WyMessage *message)
{
    Peer *peer = context;
    WyCoordinator *c = peer->c;
    bool expected = peer->name && wy_sched_expects(c->sched, peer->name, message->attempt);
    if (!peer->name && message->type == WY_MESSAGE_HELLO) {
        on_hello(peer, message);
    } else if (peer->name && message->type == WY_MESSAGE_LOG) {
        if (expected)
            wy_store_append_log(c->store, message->attempt, message->offset, message->payload,
                                message->payload_size);
        wy_coordinator_check(c);
    } else if (peer->name && message->type == WY_MESSAGE_RESULT && message->result) {
        if (expected)
            wy_uploads_begin(c, peer->name, message->attempt, message->result);
        else
            wy_link_send(peer->link, &(WyMessage){WY_MESSAGE_DROP, .attempt = message->attempt});
    } else {
        wy_link_close(peer->link, "it sent a message out of turn");
    }
}

static char *on_locate(void *context, int64_t attempt, const char *sha256)
{
    const Peer *peer = context;
    bool expected = peer->name && wy_sched_expects(peer->c->sched, peer->name, attempt);
    return expected ? wy_store_blob_path(peer->c->store, sha256) : NULL;
}

static void on_pulled(void *context, int64_t attempt, const char *problem)
{
    wy_uploads_pulled(((Peer *)context)->c, attempt, problem);
}

static void on_closed(void *context, const char *why)
{
    g_autofree Peer *peer = context;
    WyCoordinator *c = peer->c;
    g_ptr_array_remove_fast(c->links, peer->link);
    if (peer->name) {
        wy_log("worker %s left: %s", peer->name, why);
        g_hash_table_remove(c->peers, peer->name);
        wy_coordinator_step(c, &(WyEvent){WY_EVENT_LEAVE, .worker = peer->name}, NULL);
    } else {
        wy_log("a connection ended: %s", why);
    }
    g_free(peer->name);
    g_free(peer->instance);
}

static WyLink *new_link(WyCoordinator *c)
{
    static const WyLinkHandlers handlers = {on_message, on_locate, on_pulled, on_closed};
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){c, wy_link_new(c->loop, &handlers, peer)};
    g_ptr_array_add(c->links, peer->link);
    return peer->link;
}

void wy_coordinator_adopt(WyCoordinator *c, uv_os_sock_t socket)
{
    wy_link_adopt(new_link(c), socket);
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status == 0)
        wy_link_accept(new_link(listener->data), listener);
}

void wy_peers_init(WyCoordinator *c)
{
    c->links = g_ptr_array_new();
    c->peers = g_hash_table_new(g_str_hash, g_str_equal);
    uv_tcp_init(c->loop, &c->listener);
    c->listener.data = c;
}

/* A libuv handle whose bind has failed cannot be bound again, so another one tries first. */
static bool is_in_use(const struct sockaddr_storage *address)
{
    uv_loop_t loop;
    uv_tcp_t trial;
    uv_loop_init(&loop);
    uv_tcp_init(&loop, &trial);
    uv_tcp_bind(&trial, (const struct sockaddr *)address, 0);
    int problem = uv_listen((uv_stream_t *)&trial, 1, on_connection);
    uv_close((uv_handle_t *)&trial, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return problem == UV_EADDRINUSE;
}

bool wy_peers_listen(WyCoordinator *c, GError **error)
{
    struct sockaddr_storage address = c->options.workers;
    if (c->options.any_worker_port && is_in_use(&address))
        wy_address_parse("0", &address, NULL);
    g_autofree char *text = wy_address_format(&address);
    if (!wy_address_is_loopback(&address))
        return wy_fail(
            error, WY_ERROR_INPUT,
            "workers have no authentication, so %s must be on loopback; reach it from other "
            "machines through an SSH tunnel",
            text);
    int problem = uv_tcp_bind(&c->listener, (struct sockaddr *)&address, 0);
    if (problem || (problem = uv_listen((uv_stream_t *)&c->listener, BACKLOG, on_connection)))
        return wy_fail(error, WY_ERROR_FAILED, "cannot listen on %s: %s", text,
                       uv_strerror(problem));
    uv_tcp_getsockname(&c->listener, (struct sockaddr *)&address, &(int){sizeof address});
    c->address.workers = wy_address_format(&address);
    return true;
}

void wy_peers_stop(WyCoordinator *c)
{
    uv_close((uv_handle_t *)&c->listener, NULL);
    WY_EACH (WyLink, link, c->links)
        wy_link_close(link, "the coordinator is stopping");
}
