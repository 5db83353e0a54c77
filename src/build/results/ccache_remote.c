#include "ccache_remote.h"

#include "farm_cache.h"
#include "wheelyard/build/results/folder.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/token.h"

#include <openssl/crypto.h>
#include <string.h>
#include <uv.h>

#define BACKLOG 1024
#define READ_BYTES (64 * WY_KIB)
/* ccache's own limits, 0.1 s and 10 s, are too short for a distant farm. It allows up to 60 s. */
#define ATTRIBUTES "layout=flat|connect-timeout=30000|operation-timeout=60000"

typedef struct {
    uv_loop_t loop;
    uv_tcp_t listener;
    char *relay_folder, *token;
    char buffer[READ_BYTES];
} Server;

/* One request and its reply. Another thread has it while that asks the farm. */
typedef struct {
    uv_tcp_t socket;
    uv_work_t work;
    uv_write_t writing;
    const Server *server;
    WyCcacheRequest request; /* once its key is set, `bytes` is the body */
    GString *bytes;
} Exchange;

static bool has_token(const char *head, const char *token)
{
    g_autofree char *given = wy_capture("(?i)\r\nAuthorization: *Bearer +(\\S+)\r\n", head);
    return given && strlen(given) == strlen(token) && !CRYPTO_memcmp(given, token, strlen(token));
}

int wy_ccache_request_parse(const char *head, const char *token, WyCcacheRequest *request)
{
    g_autoptr(GPtrArray) line = wy_captures("^(GET|HEAD|PUT) /(\\w{1,200}) HTTP/1\\.1\r\n", head);
    g_autofree char *length = wy_capture("(?i)\r\nContent-Length: *(\\d{1,15})\r\n", head);
    if (!has_token(head, token))
        return 401;
    if (!line || (g_str_equal(line->pdata[1], "PUT") && !length))
        return 400;
    request->body_size = length ? g_ascii_strtoll(length, NULL, 10) : 0;
    if (request->body_size > WY_MAX_CACHE_ENTRY_BYTES)
        return 413;
    g_autofree char *name = g_strconcat("ccache ", line->pdata[2], NULL);
    request->key = wy_hash_bytes(name, strlen(name));
    request->method = *head == 'G' ? WY_CCACHE_GET : *head == 'H' ? WY_CCACHE_HEAD : WY_CCACHE_PUT;
    return 0;
}

static void on_closed(uv_handle_t *socket)
{
    Exchange *exchange = socket->data;
    g_string_free(exchange->bytes, true);
    g_free(exchange->request.key);
    g_free(exchange);
}

static void on_written(uv_write_t *writing, int status)
{
    uv_close((uv_handle_t *)writing->handle, on_closed);
}

static void set_reply(Exchange *exchange, int status, const GString *body)
{
    g_string_printf(exchange->bytes,
                    "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n", status,
                    status == 200 ? "OK" : "No", body ? body->len : 0);
    if (body)
        g_string_append_len(exchange->bytes, body->str, (gssize)body->len);
}

static void send_reply(uv_work_t *work, int status)
{
    Exchange *exchange = work->data;
    uv_buf_t buffer = uv_buf_init(exchange->bytes->str, (unsigned)exchange->bytes->len);
    if (uv_write(&exchange->writing, (uv_stream_t *)&exchange->socket, &buffer, 1, on_written) < 0)
        uv_close((uv_handle_t *)&exchange->socket, on_closed);
}

static void ask_farm(uv_work_t *work)
{
    Exchange *exchange = work->data;
    const WyCcacheRequest *request = &exchange->request;
    g_autoptr(WyFarmCache) farm = wy_farm_cache_new(exchange->server->relay_folder);
    if (request->method == WY_CCACHE_GET) {
        g_autoptr(GString) entry = wy_farm_cache_get(farm, request->key);
        set_reply(exchange, entry ? 200 : 404, entry);
    } else if (request->method == WY_CCACHE_HEAD) {
        set_reply(exchange, wy_farm_cache_has(farm, request->key) ? 200 : 404, NULL);
    } else {
        bool kept =
            wy_farm_cache_put(farm, request->key, exchange->bytes->str, (size_t)request->body_size);
        set_reply(exchange, kept ? 200 : 503, NULL);
    }
}

/* Returns the status that refuses the request; or 0, also while its head is incomplete. */
static int take_head(Exchange *exchange)
{
    GString *bytes = exchange->bytes;
    const char *end =
        g_strstr_len(bytes->str, (gssize)MIN(bytes->len, WY_MAX_CCACHE_HEAD_BYTES), "\r\n\r\n");
    if (!end)
        return bytes->len < WY_MAX_CCACHE_HEAD_BYTES ? 0 : 431;
    gssize size = end + 4 - bytes->str;
    g_autofree char *head = g_strndup(bytes->str, (gsize)size);
    g_string_erase(bytes, 0, size);
    return wy_ccache_request_parse(head, exchange->server->token, &exchange->request);
}

static void on_allocate(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer)
{
    Server *server = socket->loop->data;
    *buffer = uv_buf_init(server->buffer, sizeof server->buffer);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    Exchange *exchange = socket->data;
    const WyCcacheRequest *request = &exchange->request;
    if (size < 0) {
        uv_close((uv_handle_t *)socket, on_closed);
        return;
    }
    g_string_append_len(exchange->bytes, buffer->base, size);
    int refusal = request->key ? 0 : take_head(exchange);
    if (refusal) {
        uv_read_stop(socket);
        set_reply(exchange, refusal, NULL);
        send_reply(&exchange->work, 0);
    } else if (request->key && (int64_t)exchange->bytes->len >= request->body_size) {
        uv_read_stop(socket);
        uv_queue_work(socket->loop, &exchange->work, ask_farm, send_reply);
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status < 0)
        return;
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){.socket.data = exchange,
                           .work.data = exchange,
                           .server = listener->loop->data,
                           .bytes = g_string_new(NULL)};
    uv_stream_t *socket = (uv_stream_t *)&exchange->socket;
    uv_tcp_init(listener->loop, &exchange->socket);
    if (uv_accept(listener, socket) < 0 || uv_read_start(socket, on_allocate, on_read) < 0)
        uv_close((uv_handle_t *)socket, on_closed);
}

static void *serve(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

char *wy_ccache_remote_start(const char *relay_folder)
{
    static Server server;
    struct sockaddr_in address;
    int size = sizeof address;
    server.relay_folder = g_strdup(relay_folder);
    server.token = wy_token_new(NULL, NULL);
    if (!server.token || uv_ip4_addr("127.0.0.1", 0, &address) || uv_loop_init(&server.loop) ||
        uv_tcp_init(&server.loop, &server.listener) ||
        uv_tcp_bind(&server.listener, (struct sockaddr *)&address, 0) ||
        uv_listen((uv_stream_t *)&server.listener, BACKLOG, on_connection) ||
        uv_tcp_getsockname(&server.listener, (struct sockaddr *)&address, &size))
        return NULL;
    server.loop.data = &server;
    g_thread_unref(g_thread_new("ccache", serve, &server.loop));
    return g_strdup_printf("http://127.0.0.1:%d/|bearer-token=%s|" ATTRIBUTES,
                           g_ntohs(address.sin_port), server.token);
}
