#include "exchange.h"

#include "access.h"
#include "hosts.h"
#include "reply.h"
#include "wheelyard/util/base/limits.h"

#include <glib/gstdio.h>

#define SMALL_QUERY_BYTES (64 * WY_KIB) /* one with a larger body waits among the pastes */

typedef struct {
    WyQueued queued; /* first, so that it converts */
    WyExchanges *all;
    struct MHD_Connection *http;
    WyConnection *connection;
    bool started;

    WyRequest request;
    char *target, *base_url;
    int64_t received;
    GString *body;

    WyResponse *response; /* once it is known */
    int64_t generation;   /* of the memo, when it lacked the page */

    /* PUT /api/v1/blobs/SHA256 goes to a file instead. */
    char *sha256, *path;
    FILE *file;
} Exchange;

static const char *header(const Exchange *x, const char *name)
{
    return wy_request_header(x->http, name);
}

static void drop_body(Exchange *x)
{
    wy_connection_release(x->connection);
    if (x->body)
        g_string_free(g_steal_pointer(&x->body), true);
}

/* With no status, the error's own is used. */
static void refuse(Exchange *x, unsigned status, const GError *error)
{
    drop_body(x);
    g_clear_pointer(&x->response, wy_response_unref);
    x->response = wy_response_new();
    wy_response_set_error(x->response, error);
    if (status)
        x->response->status = status;
}

static void refuse_as_busy(Exchange *x)
{
    g_autoptr(GError) error = NULL;
    wy_error_set(&error, WY_ERROR_BUSY, "the coordinator is busy and did nothing; try again");
    refuse(x, MHD_HTTP_SERVICE_UNAVAILABLE, error);
}

/* The headers. All that can be refused is refused here, before a byte of the body is kept. */

static bool is_within_limit(const Exchange *x, int64_t size, GError **error)
{
    int64_t limit = x->sha256 ? WY_MAX_BLOB_BYTES : WY_MAX_REQUEST_BYTES;
    return size <= limit ||
           wy_fail(error, WY_ERROR_INPUT, "the request is larger than the limit of %d MiB",
                   (int)(limit / WY_MIB));
}

static int64_t declared_size(const Exchange *x)
{
    const char *length = header(x, "Content-Length");
    return length ? g_ascii_strtoll(length, NULL, 10) : 0;
}

static bool check_site(const Exchange *x, GError **error)
{
    const WyServerOptions *options = &x->all->options;
    const char *host = header(x, "Host");
    return wy_host_check(options, host, wy_connection_is_loopback(x->connection), error) &&
           (!g_str_equal(x->request.method, "POST") ||
            wy_origin_check(options, host, header(x, "Origin"), header(x, "Sec-Fetch-Site"),
                            error));
}

static bool check_token(Exchange *x, GError **error)
{
    const WyExchanges *all = x->all;
    WyAccess access = wy_access_of(all->store, header(x, "Authorization"), all->owner);
    x->request.authorised = access.change;
    if (!wy_store_check(all->store, error))
        return false;
    return access.read || !all->options.private || g_str_equal(x->target, WY_HEALTH_PATH) ||
           wy_fail(error, WY_ERROR_DENIED,
                   "this farm is private: give a reader's token as the password, or in "
                   "WHEELYARD_TOKEN");
}

static bool open_upload(Exchange *x, GError **error)
{
    if (!x->request.authorised)
        return wy_fail(error, WY_ERROR_DENIED, WY_API_NEEDS_TOKEN);
    x->queued.kind = WY_REQUEST_UPLOAD;
    x->path = wy_store_scratch_path(x->all->store);
    return (x->file = wy_file_open(x->path, "wb", error));
}

static bool prepare(Exchange *x, GError **error)
{
    if (g_str_equal(x->request.method, "PUT"))
        x->sha256 = wy_capture("^/api/v1/blobs/([0-9a-f]{64})$", x->target);
    if (!check_token(x, error) || !is_within_limit(x, declared_size(x), error))
        return false;
    if (x->sha256)
        return open_upload(x, error);
    if (g_str_equal(x->request.method, "POST"))
        x->body = g_string_new(NULL);
    else if ((x->response = wy_page_cache_find(x->all->cache, &x->request, &x->generation)))
        return true;
    return wy_api_classify(&x->request, &x->queued.kind, error);
}

static void start(Exchange *x, const char *method)
{
    g_autoptr(GError) error = NULL;
    x->started = true;
    x->request = (WyRequest){method, x->target, .accept = header(x, "Accept")};
    wy_connection_enter(x->connection, WY_PHASE_BODY);
    if (!check_site(x, &error))
        refuse(x, MHD_HTTP_FORBIDDEN, error);
    else if (!prepare(x, &error))
        refuse(x, 0, error);
}

/* The body. The library sends no reply in the middle of one, so the rest of it is dropped. */

/* Room is taken for all of it at once, so that many do not each get part of the way. */
static void keep(Exchange *x, const char *data, size_t size)
{
    size_t whole = MAX((size_t)declared_size(x), x->body->len + size);
    if (wy_connection_hold(x->connection, x->body, whole, x->request.authorised))
        g_string_append_len(x->body, data, (gssize)size);
    else
        refuse_as_busy(x);
}

static bool receive(Exchange *x, const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    wy_connection_received(x->connection, size);
    if (x->file && !x->response && !wy_file_sink(data, size, x->file, &error))
        refuse(x, 0, error);
    if (x->body)
        keep(x, data, size);
    return is_within_limit(x, x->received += (int64_t)size, NULL);
}

/* The route, on another thread while the connection is suspended. */

static void run_route(WyQueued *queued, const WyApi *api)
{
    Exchange *x = (Exchange *)queued;
    wy_api_handle(api, &x->request, x->response);
}

static void admit_upload(WyQueued *queued, const WyApi *api)
{
    Exchange *x = (Exchange *)queued;
    g_autoptr(GError) error = NULL;
    if (wy_store_admit_blob(api->store, x->path, x->sha256, &error))
        *x->response = (WyResponse){201, "application/json", g_string_new("{}\n")};
    else
        wy_response_set_error(x->response, error);
}

static void on_done(WyQueued *queued)
{
    Exchange *x = (Exchange *)queued;
    drop_body(x);
    if (x->response->status)
        wy_page_cache_add(x->all->cache, &x->request, x->response, x->generation);
    else
        refuse_as_busy(x);
    MHD_resume_connection(x->http);
    x->all->resumed(x->all->context);
}

static char *base_url_of(const Exchange *x)
{
    const char *host = header(x, "Host");
    bool secure = MHD_get_connection_info(x->http, MHD_CONNECTION_INFO_PROTOCOL) ||
                  wy_equal(header(x, "X-Forwarded-Proto"), "https");
    return g_strconcat(secure ? "https://" : "http://",
                       host && wy_matches("^[\\w.:[\\]-]+$", host) ? host : "localhost", NULL);
}

static bool enqueue(Exchange *x)
{
    g_clear_pointer(&x->file, fclose);
    x->request.base_url = x->base_url = base_url_of(x);
    x->request.body = x->body ? x->body->str : NULL;
    x->request.body_size = x->body ? x->body->len : 0;
    if (x->queued.kind == WY_REQUEST_QUERY && x->request.body_size > SMALL_QUERY_BYTES)
        x->queued.kind = WY_REQUEST_PASTE;
    x->queued.run = x->sha256 ? admit_upload : run_route;
    x->queued.done = on_done;
    x->response = wy_response_new();
    if (!wy_queues_add(x->all->queues, &x->queued)) {
        refuse_as_busy(x);
        return false;
    }
    wy_connection_enter(x->connection, WY_PHASE_QUEUED);
    MHD_suspend_connection(x->http);
    return true;
}

/* The reply. A change has been made by now, so its reply goes whether or not there is room. */

static enum MHD_Result respond(Exchange *x)
{
    bool priority = x->request.authorised || x->queued.kind == WY_REQUEST_INSTALL;
    const GString *body = x->response->body;
    if (!wy_connection_hold(x->connection, body, body ? body->len : 0, priority) &&
        x->queued.kind != WY_REQUEST_CHANGE)
        refuse_as_busy(x);
    wy_connection_enter(x->connection, WY_PHASE_REPLY);
    return wy_reply_send(x->http, x->response);
}

/* The library calls this for the headers, for each piece of the body, and at the body's end. */
enum MHD_Result wy_exchange_on_request(void *all, struct MHD_Connection *http, const char *url,
                                       const char *method, const char *version, const char *data,
                                       size_t *size, void **state)
{
    Exchange *x = *state;
    if (!x->started) {
        start(x, method);
        /* A reply this early ends the connection, which is worth it only to be spared a body. */
        bool has_body = declared_size(x) > 0 || header(x, "Transfer-Encoding");
        return x->response && has_body ? respond(x) : MHD_YES;
    }
    if (*size > 0) {
        bool taken = receive(x, data, *size);
        *size = 0;
        return taken ? MHD_YES : MHD_NO;
    }
    return !x->response && enqueue(x) ? MHD_YES : respond(x);
}

void *wy_exchange_on_first_line(void *all, const char *target, struct MHD_Connection *http)
{
    Exchange *x = g_new(Exchange, 1);
    *x = (Exchange){
        .all = all,
        .http = http,
        .connection =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .target = g_strdup(target ? target : "")};
    wy_connection_enter(x->connection, WY_PHASE_HEADERS);
    return x;
}

static void exchange_free(Exchange *x)
{
    drop_body(x);
    g_clear_pointer(&x->response, wy_response_unref);
    g_clear_pointer(&x->file, fclose);
    if (x->path)
        g_remove(x->path);
    g_free(x->target);
    g_free(x->base_url);
    g_free(x->sha256);
    g_free(x->path);
    g_free(x);
}

void wy_exchange_on_completed(void *all, struct MHD_Connection *http, void **state,
                              enum MHD_RequestTerminationCode how)
{
    Exchange *x = g_steal_pointer(state);
    if (!x)
        return;
    wy_connection_enter(x->connection, WY_PHASE_IDLE);
    exchange_free(x);
}

void wy_exchange_on_socket(void *all, struct MHD_Connection *http, void **state,
                           enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_CLOSED)
        wy_connection_free(*state);
    else
        *state = wy_connection_new(
            ((WyExchanges *)all)->connections,
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}
