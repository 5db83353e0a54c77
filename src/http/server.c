#include "reply.h"

#include "access.h"
#include "memo.h"
#include "wheelyard/base/limits.h"
#include "wheelyard/wire/link.h"
#include "wheelyard/wire/token.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define MAX_CONNECTIONS 512
#define IDLE_TIMEOUT_S 120

struct WyServer {
    const WyApi *api;
    char *owner; /* the hash of the owner's token */
    bool private, secure;
    WyMemo *memo;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    uv_idle_t backlog; /* runs at each turn of the loop, while the library has work left */
    int pending;       /* open handles, and uploads that another thread is checking */
};

/* One request, from its first line until its reply has gone. */
typedef struct {
    WyServer *server;
    struct MHD_Connection *connection;
    char *target;
    bool started, authorised;
    int64_t received;
    GString *body;
    GError *error;

    /* PUT /api/v1/blobs/SHA256 goes to a file instead. */
    char *sha256, *path;
    FILE *file;
    uv_work_t admission;
} Exchange;

static void on_timer(uv_timer_t *timer);
static void on_backlog(uv_idle_t *backlog);

static void run(WyServer *server)
{
    MHD_UNSIGNED_LONG_LONG wait_ms;
    MHD_run(server->daemon);
    uv_idle_stop(&server->backlog);
    if (MHD_get_timeout(server->daemon, &wait_ms) != MHD_YES)
        return;
    if (wait_ms == 0) /* a timer of 0 would starve the loop */
        uv_idle_start(&server->backlog, on_backlog);
    else
        uv_timer_start(&server->timer, on_timer, wait_ms, 0);
}

static void on_backlog(uv_idle_t *backlog)
{
    run(backlog->data);
}

static void on_timer(uv_timer_t *timer)
{
    run(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    run(poll->data);
}

static void release(WyServer *server)
{
    if (--server->pending > 0)
        return;
    MHD_stop_daemon(server->daemon);
    wy_memo_free(server->memo);
    g_free(server->owner);
    g_free(server);
}

/* Uploads. Hashing and syncing happen on another thread, while the connection waits (I7). */

static void admit(uv_work_t *work)
{
    Exchange *x = work->data;
    wy_store_admit_blob(x->server->api->store, x->path, x->sha256, &x->error);
}

static void on_admitted(uv_work_t *work, int status)
{
    Exchange *x = work->data;
    WyServer *server = x->server;
    MHD_resume_connection(x->connection);
    if (!uv_is_closing((uv_handle_t *)&server->timer))
        run(server);
    release(server);
}

static void finish_upload(Exchange *x)
{
    g_clear_pointer(&x->file, fclose);
    MHD_suspend_connection(x->connection);
    x->server->pending++;
    x->admission.data = x;
    uv_queue_work(x->server->timer.loop, &x->admission, admit, on_admitted);
}

/* Requests. */

static bool is_within_limit(Exchange *x, int64_t size)
{
    int64_t limit = x->sha256 ? WY_MAX_BLOB_BYTES : WY_MAX_REQUEST_BYTES;
    return size <= limit ||
           wy_fail(&x->error, WY_ERROR_INPUT, "the request is larger than the limit of %d MiB",
                   (int)(limit / WY_MIB));
}

static bool start(Exchange *x, const char *method)
{
    const WyServer *server = x->server;
    WyAccess access = wy_access_of(
        server->api->store, wy_request_header(x->connection, "Authorization"), server->owner);
    const char *length = wy_request_header(x->connection, "Content-Length");
    x->started = true;
    x->authorised = access.change;
    if (server->private && !access.read && !g_str_equal(x->target, WY_HEALTH_PATH))
        return wy_fail(
            &x->error, WY_ERROR_DENIED,
            "this farm is private: give a reader's token as the password, or in WHEELYARD_TOKEN");
    x->sha256 =
        g_str_equal(method, "PUT") ? wy_capture("^/api/v1/blobs/([0-9a-f]{64})$", x->target) : NULL;
    if (x->sha256 && !x->authorised)
        return wy_fail(&x->error, WY_ERROR_DENIED, WY_API_NEEDS_TOKEN);
    if (!is_within_limit(x, length ? g_ascii_strtoll(length, NULL, 10) : 0))
        return false;
    x->path = x->sha256 ? wy_store_scratch_path(x->server->api->store) : NULL;
    return !x->path || (x->file = wy_file_open(x->path, "wb", &x->error));
}

static bool receive(Exchange *x, const char *data, size_t size)
{
    if (!is_within_limit(x, x->received += (int64_t)size))
        return false;
    if (!x->file)
        g_string_append_len(x->body, data, (gssize)size);
    else if (!x->error)
        wy_file_sink(data, size, x->file, &x->error);
    return true;
}

static char *base_url_of(const WyServer *server, struct MHD_Connection *connection)
{
    const char *host = wy_request_header(connection, "Host");
    bool secure =
        server->secure || wy_equal(wy_request_header(connection, "X-Forwarded-Proto"), "https");
    return g_strconcat(secure ? "https://" : "http://",
                       host && wy_matches("^[\\w.:[\\]-]+$", host) ? host : "localhost", NULL);
}

static enum MHD_Result respond(Exchange *x, const char *method)
{
    g_auto(WyResponse) response = {0};
    const WyResponse *answer = &response;
    if (x->error) {
        wy_response_set_error(&response, x->error);
    } else if (x->sha256) {
        response = (WyResponse){201, "application/json", g_string_new("{}\n")};
    } else {
        g_autofree char *base_url = base_url_of(x->server, x->connection);
        const WyRequest request = {
            method,        x->target,    base_url,    wy_request_header(x->connection, "Accept"),
            x->authorised, x->body->str, x->body->len};
        answer = wy_memo_handle(x->server->memo, x->server->api, &request, &response);
    }
    return wy_reply_send(x->connection, answer);
}

/* The library calls this for the headers, for each piece of the body, and at the body's end. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state)
{
    Exchange *x = *state;
    if (!x->started)
        return start(x, method) ? MHD_YES : respond(x, method);
    if (*size > 0) {
        bool taken = receive(x, data, *size);
        *size = 0;
        return taken ? MHD_YES : MHD_NO;
    }
    if (!x->file || x->error)
        return respond(x, method);
    finish_upload(x);
    return MHD_YES;
}

static void *on_first_line(void *server, const char *target, struct MHD_Connection *connection)
{
    Exchange *x = g_new(Exchange, 1);
    *x = (Exchange){server, connection, g_strdup(target ? target : ""), .body = g_string_new(NULL)};
    return x;
}

static void on_completed(void *unused, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode how)
{
    g_autofree Exchange *x = g_steal_pointer(state);
    if (!x)
        return;
    g_clear_pointer(&x->file, fclose);
    if (x->path)
        g_remove(x->path);
    g_string_free(x->body, true);
    g_clear_error(&x->error);
    g_free(x->target);
    g_free(x->sha256);
    g_free(x->path);
}

WyServer *wy_server_start(uv_loop_t *loop, const WyApi *api, const WyServerOptions *options,
                          struct sockaddr_storage *address, GError **error)
{
    g_autofree WyServer *server = g_new0(WyServer, 1);
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
                     (address->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0) |
                     (options->pem ? MHD_USE_TLS : 0);
    struct MHD_OptionItem tls[] = {
        {options->pem ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (char *)options->pem},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (char *)options->pem},
        {MHD_OPTION_END},
    };
    server->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, NULL, MHD_OPTION_SOCK_ADDR, address,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, server, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_SIGPIPE_HANDLED_BY_APP,
        1, /* without it, the library never uses sendfile() */
        MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (!server->daemon) {
        const char *why = g_strerror(errno);
        g_autofree char *text = wy_address_format(address);
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot listen on %s: %s", text, why);
    }
    getsockname(MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd,
                (struct sockaddr *)address, &(socklen_t){sizeof *address});

    server->api = api;
    server->memo = wy_memo_new();
    server->owner = wy_token_hash(options->owner_token);
    server->private = options->private;
    server->secure = options->pem;
    server->pending = 3;
    uv_poll_init(loop, &server->poll,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &server->timer);
    uv_idle_init(loop, &server->backlog);
    server->poll.data = server->timer.data = server->backlog.data = server;
    uv_poll_start(&server->poll, UV_READABLE, on_ready);
    return g_steal_pointer(&server);
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

void wy_server_stop(WyServer *server)
{
    uv_close((uv_handle_t *)&server->poll, on_closed);
    uv_close((uv_handle_t *)&server->timer, on_closed);
    uv_close((uv_handle_t *)&server->backlog, on_closed);
}
