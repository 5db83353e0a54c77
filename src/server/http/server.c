/* The server's thread, and its listeners. */
#include "exchange.h"

#include "wheelyard/protocol/connection.h"
#include "wheelyard/util/net/token.h"

#include <errno.h>

#define SWEEP_MS 1000
#define ACCEPTS_PER_TURN 128
/* Those that were shut down to make room, which the library has yet to notice. */
#define CLOSING_CONNECTIONS (4 * ACCEPTS_PER_TURN)

typedef struct {
    struct MHD_Daemon *daemon;
    int socket;
    uv_poll_t poll;
} Listener;

struct WyServer {
    WyExchanges exchanges;
    GPtrArray *listeners;
    GThread *thread;
    uv_loop_t loop;
    uv_timer_t sweep;
    uv_idle_t backlog; /* runs at each turn of the loop, while the library has work left */
    uv_async_t stop;
};

/* The library takes ten at a turn, so a newcomer would wait for the bodies of a whole crowd. */
static void accept_waiting(const Listener *listener)
{
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int socket = accept4(listener->socket, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
        if (socket < 0)
            return;
        MHD_add_connection(listener->daemon, socket, (struct sockaddr *)&peer, size);
    }
}

/* Whether there is more to do at once. The library's timeouts can wait for the next sweep. */
static bool serve(WyServer *server)
{
    bool more = false;
    wy_page_cache_revalidate(server->exchanges.cache);
    WY_EACH (const Listener, listener, server->listeners) {
        MHD_UNSIGNED_LONG_LONG wait_ms;
        accept_waiting(listener);
        MHD_run(listener->daemon);
        more |= MHD_get_timeout(listener->daemon, &wait_ms) == MHD_YES && wait_ms == 0;
    }
    return more;
}

static void on_backlog(uv_idle_t *backlog)
{
    if (!serve(backlog->data))
        uv_idle_stop(backlog);
}

static void serve_soon(void *pointer)
{
    WyServer *server = pointer;
    uv_idle_start(&server->backlog, on_backlog);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    serve_soon(poll->data);
}

static void on_sweep(uv_timer_t *sweep)
{
    WyServer *server = sweep->data;
    wy_connections_expire(server->exchanges.connections);
    serve_soon(server);
}

static void on_stop(uv_async_t *stop)
{
    uv_stop(stop->loop);
}

static void *run(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

WyServer *wy_server_new(uv_loop_t *loop, const WyApi *api, const WyServerOptions *options,
                        GError **error)
{
    g_autofree WyServer *server = g_new0(WyServer, 1);
    g_autoptr(WyStore) store = wy_store_open(wy_store_folder(api->store), WY_STORE_READ, error);
    if (!store)
        return NULL;
    int problem = uv_loop_init(&server->loop);
    if (problem)
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot serve HTTP: %s", uv_strerror(problem));
    WyQueues *queues = wy_queues_start(loop, &server->loop, api, error);
    if (!queues) {
        uv_loop_close(&server->loop);
        return NULL;
    }

    server->exchanges = (WyExchanges){
        .options = {.private = options->private,
                    .own_names = g_ptr_array_ref(options->own_names),
                    .allowed_hosts = g_ptr_array_ref(options->allowed_hosts)},
        .private_operations = api->site && api->site->private_operations,
        .owner = wy_token_hash(options->owner_token),
        .cache = wy_page_cache_new(store),
        .queues = queues,
        .connections = wy_connections_new(),
        .resumed = serve_soon,
        .context = server,
    };
    server->exchanges.store = g_steal_pointer(&store);
    server->listeners = g_ptr_array_new_with_free_func(g_free);
    uv_timer_init(&server->loop, &server->sweep);
    uv_idle_init(&server->loop, &server->backlog);
    uv_async_init(&server->loop, &server->stop, on_stop);
    server->sweep.data = server->backlog.data = server;
    uv_timer_start(&server->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    return g_steal_pointer(&server);
}

static struct MHD_Daemon *start_daemon(WyExchanges *all, struct sockaddr_storage *address,
                                       const char *pem)
{
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
                     (address->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0) | (pem ? MHD_USE_TLS : 0);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_SOCK_ADDR, 0, address},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)wy_exchange_on_socket, all},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)wy_exchange_on_first_line, all},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)wy_exchange_on_completed, all},
        {MHD_OPTION_CONNECTION_LIMIT, wy_connections_limit(all->connections) + CLOSING_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, WY_IDLE_TIMEOUT_S},
        {pem ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (char *)pem},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (char *)pem},
        {MHD_OPTION_END},
    };
    /* Unless it is told that SIGPIPE is handled, the library never uses sendfile(). */
    return MHD_start_daemon(flags, 0, NULL, NULL, wy_exchange_on_request, all, MHD_OPTION_ARRAY,
                            options, MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, MHD_OPTION_END);
}

bool wy_server_listen(WyServer *server, struct sockaddr_storage *address, const char *pem,
                      GError **error)
{
    struct MHD_Daemon *daemon = start_daemon(&server->exchanges, address, pem);
    if (!daemon) {
        const char *why = g_strerror(errno);
        g_autofree char *text = wy_address_format(address);
        return wy_fail(error, WY_ERROR_FAILED, "cannot listen on %s: %s", text, why);
    }
    Listener *listener = g_new(Listener, 1);
    listener->daemon = daemon;
    listener->socket = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd;
    getsockname(listener->socket, (struct sockaddr *)address, &(socklen_t){sizeof *address});
    uv_poll_init(&server->loop, &listener->poll,
                 MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    listener->poll.data = server;
    uv_poll_start(&listener->poll, UV_READABLE, on_ready);
    g_ptr_array_add(server->listeners, listener);
    return true;
}

void wy_server_start(WyServer *server)
{
    server->thread = g_thread_new("http", run, &server->loop);
}

void wy_server_refresh(WyServer *server)
{
    wy_queues_refresh(server->exchanges.queues);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

/* Every request that was queued has its reply by now, and one more turn sends those that fit. */
static void on_queues_stopped(void *pointer)
{
    WyServer *server = pointer;
    WyExchanges *all = &server->exchanges;
    serve(server);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    WY_EACH (const Listener, listener, server->listeners)
        MHD_stop_daemon(listener->daemon);

    g_ptr_array_unref(server->listeners);
    wy_connections_free(all->connections);
    wy_queues_free(all->queues);
    wy_page_cache_free(all->cache);
    wy_store_close(all->store);
    g_ptr_array_unref(all->options.own_names);
    g_ptr_array_unref(all->options.allowed_hosts);
    g_free(all->owner);
    g_free(server);
}

void wy_server_stop(WyServer *server)
{
    if (server->thread) {
        uv_async_send(&server->stop);
        g_thread_join(server->thread);
    }
    wy_queues_stop(server->exchanges.queues, on_queues_stopped, server);
}
