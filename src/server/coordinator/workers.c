/* The workers' connections: who is let in, and what each may say. */
#include "private.h"

#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/net/token.h"

#define MAX_SLOTS 1024

static void refuse(const WyPeer *peer, const char *why, bool final)
{
    wy_link_send(peer->link, &(WyMessage){WY_MESSAGE_REFUSE, .text = (char *)why, .final = final});
    wy_link_close(peer->link, why);
}

static void stop_waiting(WyPeer *peer)
{
    if (peer->waiting)
        g_queue_delete_link(&peer->c->unauthenticated, g_steal_pointer(&peer->waiting));
}

/* Joining. */

static const char *token_problem(const WyPeer *peer, const WyMessage *hello,
                                 const WyTokenRecord *record)
{
    const WyCoordinator *c = peer->c;
    if (c->attached && !hello->token)
        return NULL;
    if (!hello->token && (!c->on_loopback || c->config->private))
        return "it needs a token; `wheelyard token create NAME` makes one";
    if (!hello->token)
        return wy_link_peer_is_own(peer->link)
                   ? NULL
                   : "it runs as another user than the coordinator, so it needs a token; "
                     "`wheelyard token create NAME` makes one";
    if (!wy_link_is_encrypted(peer->link))
        return "a token is taken only over TLS";
    if (!record)
        return "the token is wrong, or has been revoked";
    return record->role == WY_ROLE_WORKER ? NULL : "the token is not a worker's";
}

static const char *capabilities_problem(const WyCapabilities *capabilities)
{
    if (!capabilities || !capabilities->instance || capabilities->local ||
        capabilities->slots < 1 || capabilities->slots > MAX_SLOTS)
        return "a worker needs from 1 to " G_STRINGIFY(MAX_SLOTS) " slots";
    if (!wy_name_is_valid(capabilities->name) || g_str_equal(capabilities->name, WY_LOCAL_WORKER))
        return "choose another --name, of " WY_NAME_RULE;
    return NULL;
}

static void join(WyPeer *peer, const WyMessage *hello)
{
    WyCoordinator *c = peer->c;
    peer->name = g_strdup(hello->offer->name);
    peer->instance = g_strdup(hello->offer->instance);
    g_hash_table_insert(c->peers, peer->name, peer);
    stop_waiting(peer);
    wy_link_trust(peer->link);
    wy_log("worker %s joined", peer->name);

    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int64_t));
    if (wy_equal(hello->farm, c->farm))
        WY_EACH (const char, attempt, hello->held)
            g_array_append_vals(held, &(int64_t){g_ascii_strtoll(attempt, NULL, 10)}, 1);
    hello->offer->sole = c->attached;
    if (hello->protocol == WY_PROTOCOL_WITHOUT_CACHE)
        wy_set(&hello->offer->compile_cache, NULL);
    WyWorkerStatus status =
        c->attached ? (WyWorkerStatus){0} : wy_store_worker_status(c->store, peer->name);
    wy_coordinator_step(
        c, &(WyEvent){WY_EVENT_JOIN, .capabilities = hello->offer, .held = held, .status = status});
}

static void on_hello(WyPeer *peer, const WyMessage *hello)
{
    WyCoordinator *c = peer->c;
    g_autofree char *hash = hello->token ? wy_token_hash(hello->token) : NULL;
    g_autoptr(WyTokenRecord) record = hash ? wy_store_token(c->store, hash) : NULL;
    if (!wy_coordinator_check(c))
        return;
    const char *why = token_problem(peer, hello, record);
    if (hello->protocol != WY_PROTOCOL_VERSION && hello->protocol != WY_PROTOCOL_WITHOUT_CACHE)
        why = "it speaks another version of the protocol; use a worker of version " WY_VERSION;
    if (why || (why = capabilities_problem(hello->offer))) {
        refuse(peer, why, true);
        return;
    }

    WyPeer *existing = g_hash_table_lookup(c->peers, hello->offer->name);
    if (existing && !g_str_equal(existing->instance, hello->offer->instance)) {
        g_autofree char *taken =
            g_strdup_printf("another worker is called %s; choose another --name", existing->name);
        refuse(peer, taken, false);
        return;
    }
    /* The same worker again: its old connection is dead, though we had not noticed. */
    if (existing) {
        g_hash_table_remove(c->peers, existing->name);
        wy_set(&existing->name, NULL);
        wy_link_close(existing->link, "the worker has connected again");
    }
    peer->token_name = g_strdup(record ? record->name : NULL);
    join(peer, hello);
}

static void dismiss_if_revoked(void *name, void *pointer, void *token_name)
{
    WyPeer *peer = pointer;
    if (!wy_equal(peer->token_name, token_name))
        return;
    peer->leaving = true;
    refuse(peer, "the token has been revoked", true);
}

void wy_workers_review(WyCoordinator *c, const WyApiChange *change)
{
    if (change->revoked)
        g_hash_table_foreach(c->peers, dismiss_if_revoked, (char *)change->revoked);
    if (!change->worker || c->attached || !wy_workers_link(c, change->worker))
        return;
    WyWorkerStatus status = wy_store_worker_status(c->store, change->worker);
    if (wy_coordinator_check(c))
        wy_coordinator_step(
            c, &(WyEvent){WY_EVENT_WORKER_STATUS, .worker = change->worker, .status = status});
}

/* At work. */

/* Returns whether the message was about the compile cache. */
static bool serve_cache(const WyPeer *peer, const WyMessage *message)
{
    const WyClaim claim = {message->sha256, message->text, MIN(message->size, WY_MAX_CLAIMS)};
    WyEvent event = {WY_EVENT_RELEASE, .worker = peer->name, .attempt = message->attempt,
                     .request = message->request};
    if (message->type == WY_MESSAGE_GET || message->type == WY_MESSAGE_PUT) {
        wy_compile_cache_ask(peer->c->compile_cache, peer->name, message);
        return true;
    }
    if (message->type == WY_MESSAGE_CLAIM && wy_hash_is_valid(claim.key)) {
        event.kind = WY_EVENT_CLAIM;
        event.claim = &claim;
    } else if (message->type != WY_MESSAGE_RELEASE) {
        return false;
    }
    wy_coordinator_step(peer->c, &event);
    return true;
}

static void on_message(void *context, const WyMessage *message)
{
    WyPeer *peer = context;
    WyCoordinator *c = peer->c;
    bool expected =
        peer->name && wy_scheduler_expects(c->dispatcher.sched, peer->name, message->attempt);
    if (!peer->instance && message->type == WY_MESSAGE_HELLO) {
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
    } else if (peer->name && message->type == WY_MESSAGE_CAPABILITIES &&
               !capabilities_problem(message->offer) &&
               wy_equal(message->offer->name, peer->name)) {
        message->offer->sole = c->attached;
        wy_coordinator_step(c, &(WyEvent){WY_EVENT_CAPABILITIES, .capabilities = message->offer});
    } else if (!peer->name || !serve_cache(peer, message)) {
        peer->leaving = message->type == WY_MESSAGE_GOODBYE;
        wy_link_close(peer->link, peer->leaving ? "it stopped" : "it sent a message out of turn");
    }
}

static char *on_locate(void *context, int64_t attempt, const char *sha256)
{
    const WyPeer *peer = context;
    bool expected =
        peer->name && wy_scheduler_expects(peer->c->dispatcher.sched, peer->name, attempt);
    return expected ? wy_store_blob_path(peer->c->store, sha256) : NULL;
}

static void on_pulled(void *context, int64_t attempt, const GError *problem)
{
    wy_uploads_pulled(((WyPeer *)context)->c, attempt, problem);
}

static void on_closed(void *context, const char *why)
{
    g_autofree WyPeer *peer = context;
    WyCoordinator *c = peer->c;
    g_hash_table_remove(c->links, peer->link);
    stop_waiting(peer);
    if (peer->name) {
        wy_log("worker %s left: %s", peer->name, why);
        g_hash_table_remove(c->peers, peer->name);
        wy_coordinator_step(c, &(WyEvent){WY_EVENT_LEAVE, .worker = peer->name,
                                          .for_good = peer->leaving, .hands_over = peer->leaving});
    } else if (!peer->instance) {
        c->live.refused++;
        g_autofree char *line = wy_text_one_line(why);
        wy_log("a connection was refused: %s", line);
    }
    g_free(peer->name);
    g_free(peer->instance);
    g_free(peer->token_name);
}

WyLink *wy_workers_new_link(WyCoordinator *c)
{
    static const WyLinkHandlers handlers = {on_message, on_locate, on_pulled, on_closed};
    if (c->unauthenticated.length >= WY_MAX_UNAUTHENTICATED) {
        WyPeer *oldest = g_queue_peek_head(&c->unauthenticated);
        stop_waiting(oldest);
        wy_link_close(oldest->link, "too many have not said hello");
    }
    WyPeer *peer = g_new(WyPeer, 1);
    g_queue_push_tail(&c->unauthenticated, peer);
    *peer = (WyPeer){c, wy_link_new(c->loop, &handlers, peer), c->unauthenticated.tail};
    g_hash_table_add(c->links, peer->link);
    return peer->link;
}

void wy_coordinator_adopt(WyCoordinator *c, uv_os_sock_t socket)
{
    wy_link_adopt(wy_workers_new_link(c), socket);
}

static void close_link(void *link, void *same, void *unused)
{
    wy_link_close(link, "the coordinator is stopping");
}

void wy_workers_stop(WyCoordinator *c)
{
    g_hash_table_foreach(c->links, close_link, NULL);
}
