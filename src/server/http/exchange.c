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
    char *uri, *base_url;
    int64_t received;
    GString *body;

    WyResponse *response; /* once it is known */
    int64_t generation;   /* of the page cache, when it lacked the page */

    /* PUT /api/v1/blobs/SHA256 goes to a file instead. */
    char *sha256, *path;
    FILE *file;
} Exchange;

static const char *header(const Exchange *exchange, const char *name)
{
    return wy_request_header(exchange->http, name);
}

static void drop_body(Exchange *exchange)
{
    wy_connection_release(exchange->connection);
    if (exchange->body)
        g_string_free(g_steal_pointer(&exchange->body), true);
}

/* With no status, the error's own is used. */
static void refuse(Exchange *exchange, unsigned status, const GError *error)
{
    drop_body(exchange);
    g_clear_pointer(&exchange->response, wy_response_unref);
    exchange->response = wy_response_new();
    wy_response_set_error(exchange->response, error);
    if (status)
        exchange->response->status = status;
}

static void refuse_as_busy(Exchange *exchange)
{
    g_autoptr(GError) error = NULL;
    wy_error_set(&error, WY_ERROR_BUSY, "the coordinator is busy and did nothing; try again");
    refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, error);
}

/* The headers. All that can be refused is refused here, before a byte of the body is kept. */

static bool is_within_limit(const Exchange *exchange, int64_t size, GError **error)
{
    int64_t limit = exchange->sha256 ? WY_MAX_BLOB_BYTES : WY_MAX_REQUEST_BYTES;
    return size <= limit ||
           wy_fail(error, WY_ERROR_INPUT, "the request is larger than the limit of %d MiB",
                   (int)(limit / WY_MIB));
}

static int64_t declared_size(const Exchange *exchange)
{
    const char *length = header(exchange, "Content-Length");
    return length ? g_ascii_strtoll(length, NULL, 10) : 0;
}

static bool check_site(const Exchange *exchange, GError **error)
{
    const WyServerOptions *options = &exchange->all->options;
    const char *host = header(exchange, "Host");
    return wy_host_check(options, host, wy_connection_is_loopback(exchange->connection), error) &&
           (!g_str_equal(exchange->request.method, "POST") ||
            wy_origin_check(options, host, header(exchange, "Origin"),
                            header(exchange, "Sec-Fetch-Site"), error));
}

static bool check_token(Exchange *exchange, GError **error)
{
    const WyExchanges *all = exchange->all;
    WyAccess access = wy_access_of(all->store, header(exchange, "Authorization"), all->owner);
    exchange->request.authorised = access.change;
    exchange->request.scoped = access.scoped;
    exchange->request.users_only = all->private_operations && !access.read;
    if (!wy_store_check(all->store, error))
        return false;
    return access.read || !all->options.private || g_str_equal(exchange->uri, WY_HEALTH_PATH) ||
           wy_fail(error, WY_ERROR_DENIED,
                   "this farm is private: give a reader's token as the password, or in "
                   "WHEELYARD_TOKEN");
}

static bool open_upload(Exchange *exchange, GError **error)
{
    if (!exchange->request.authorised && !exchange->request.scoped)
        return wy_fail(error, WY_ERROR_DENIED, WY_API_NEEDS_TOKEN);
    exchange->queued.kind = WY_REQUEST_UPLOAD;
    exchange->path = wy_store_scratch_path(exchange->all->store);
    return (exchange->file = wy_file_open(exchange->path, "wb", error));
}

static bool prepare(Exchange *exchange, GError **error)
{
    if (g_str_equal(exchange->request.method, "PUT"))
        exchange->sha256 = wy_capture("^/api/v1/blobs/([0-9a-f]{64})$", exchange->uri);
    if (!check_token(exchange, error) || !is_within_limit(exchange, declared_size(exchange), error))
        return false;
    if (exchange->sha256)
        return open_upload(exchange, error);
    if (g_str_equal(exchange->request.method, "POST"))
        exchange->body = g_string_new(NULL);
    else if ((exchange->response = wy_page_cache_find(exchange->all->cache, &exchange->request,
                                                      &exchange->generation)))
        return true;
    return wy_api_classify(&exchange->request, &exchange->queued.kind, error);
}

static void start(Exchange *exchange, const char *method)
{
    g_autoptr(GError) error = NULL;
    exchange->started = true;
    exchange->request =
        (WyRequest){.method = method, .uri = exchange->uri, .accept = header(exchange, "Accept")};
    wy_connection_enter(exchange->connection, WY_PHASE_BODY);
    if (!check_site(exchange, &error))
        refuse(exchange, MHD_HTTP_FORBIDDEN, error);
    else if (!prepare(exchange, &error))
        refuse(exchange, 0, error);
}

/* The body. The library sends no reply in the middle of one, so the rest of it is dropped. */

/* Room is taken for all of it at once, so that many do not each get part of the way. */
static void buffer_body(Exchange *exchange, const char *data, size_t size)
{
    size_t whole = MAX((size_t)declared_size(exchange), exchange->body->len + size);
    if (wy_connection_hold(exchange->connection, exchange->body, whole,
                           exchange->request.authorised))
        g_string_append_len(exchange->body, data, (gssize)size);
    else
        refuse_as_busy(exchange);
}

static bool receive(Exchange *exchange, const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    wy_connection_received(exchange->connection, size);
    if (exchange->file && !exchange->response && !wy_file_sink(data, size, exchange->file, &error))
        refuse(exchange, 0, error);
    if (exchange->body)
        buffer_body(exchange, data, size);
    return is_within_limit(exchange, exchange->received += (int64_t)size, NULL);
}

/* The route, on another thread while the connection is suspended. */

static void run_route(WyQueued *queued, const WyApi *api)
{
    Exchange *exchange = (Exchange *)queued;
    wy_api_handle(api, &exchange->request, exchange->response);
}

static void store_upload(WyQueued *queued, const WyApi *api)
{
    Exchange *exchange = (Exchange *)queued;
    g_autoptr(GError) error = NULL;
    const WyTokenRecord *scoped = exchange->request.scoped;
    if (wy_store_admit_blob(api->store, exchange->path, exchange->sha256, &error) &&
        (!scoped || wy_store_note_upload(api->store, scoped, exchange->sha256, &error)))
        *exchange->response = (WyResponse){
            .status = 201, .content_type = "application/json", .body = g_string_new("{}\n")};
    else
        wy_response_set_error(exchange->response, error);
}

static void on_done(WyQueued *queued)
{
    Exchange *exchange = (Exchange *)queued;
    drop_body(exchange);
    if (exchange->response->status)
        wy_page_cache_add(exchange->all->cache, &exchange->request, exchange->response,
                          exchange->generation);
    else
        refuse_as_busy(exchange);
    MHD_resume_connection(exchange->http);
    exchange->all->resumed(exchange->all->context);
}

static char *base_url_of(const Exchange *exchange)
{
    const char *host = header(exchange, "Host");
    bool secure = MHD_get_connection_info(exchange->http, MHD_CONNECTION_INFO_PROTOCOL) ||
                  wy_equal(header(exchange, "X-Forwarded-Proto"), "https");
    return g_strconcat(secure ? "https://" : "http://",
                       host && wy_matches("^[\\w.:[\\]-]+$", host) ? host : "localhost", NULL);
}

static bool enqueue(Exchange *exchange)
{
    g_clear_pointer(&exchange->file, fclose);
    exchange->request.base_url = exchange->base_url = base_url_of(exchange);
    exchange->request.body = exchange->body ? exchange->body->str : NULL;
    exchange->request.body_size = exchange->body ? exchange->body->len : 0;
    if (exchange->queued.kind == WY_REQUEST_QUERY &&
        exchange->request.body_size > SMALL_QUERY_BYTES)
        exchange->queued.kind = WY_REQUEST_PASTE;
    exchange->queued.run = exchange->sha256 ? store_upload : run_route;
    exchange->queued.done = on_done;
    exchange->response = wy_response_new();
    if (!wy_queues_add(exchange->all->queues, &exchange->queued)) {
        refuse_as_busy(exchange);
        return false;
    }
    wy_connection_enter(exchange->connection, WY_PHASE_QUEUED);
    MHD_suspend_connection(exchange->http);
    return true;
}

/* The reply. A change has been made by now, so its reply goes whether or not there is room. */

static enum MHD_Result respond(Exchange *exchange)
{
    bool priority = exchange->request.authorised || exchange->queued.kind == WY_REQUEST_INSTALL;
    const GString *body = exchange->response->body;
    if (!wy_connection_hold(exchange->connection, body, body ? body->len : 0, priority) &&
        exchange->queued.kind != WY_REQUEST_CHANGE)
        refuse_as_busy(exchange);
    wy_connection_enter(exchange->connection, WY_PHASE_REPLY);
    return wy_reply_send(exchange->http, exchange->response);
}

/* The library calls this for the headers, for each piece of the body, and at the body's end. */
enum MHD_Result wy_exchange_on_request(void *all, struct MHD_Connection *http, const char *url,
                                       const char *method, const char *version, const char *data,
                                       size_t *size, void **state)
{
    Exchange *exchange = *state;
    if (!exchange->started) {
        start(exchange, method);
        /* A reply this early ends the connection, which is worth it only to be spared a body. */
        bool has_body = declared_size(exchange) > 0 || header(exchange, "Transfer-Encoding");
        return exchange->response && has_body ? respond(exchange) : MHD_YES;
    }
    if (*size > 0) {
        bool taken = receive(exchange, data, *size);
        *size = 0;
        return taken ? MHD_YES : MHD_NO;
    }
    return !exchange->response && enqueue(exchange) ? MHD_YES : respond(exchange);
}

void *wy_exchange_on_first_line(void *all, const char *uri, struct MHD_Connection *http)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .all = all,
        .http = http,
        .connection =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .uri = g_strdup(uri ? uri : "")};
    wy_connection_enter(exchange->connection, WY_PHASE_HEADERS);
    return exchange;
}

static void exchange_free(Exchange *exchange)
{
    drop_body(exchange);
    g_clear_pointer(&exchange->response, wy_response_unref);
    g_clear_pointer(&exchange->file, fclose);
    if (exchange->path)
        g_remove(exchange->path);
    wy_token_record_free(exchange->request.scoped);
    g_free(exchange->uri);
    g_free(exchange->base_url);
    g_free(exchange->sha256);
    g_free(exchange->path);
    g_free(exchange);
}

void wy_exchange_on_completed(void *all, struct MHD_Connection *http, void **state,
                              enum MHD_RequestTerminationCode how)
{
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    wy_connection_enter(exchange->connection, WY_PHASE_IDLE);
    exchange_free(exchange);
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
