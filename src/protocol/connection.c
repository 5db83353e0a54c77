#include "wheelyard/protocol/connection.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/socket.h"

#define HEARTBEAT_MS 5000
#define MISSED_HEARTBEATS 9
#define HELLO_TIMEOUT_MS 10000
#define READ_BYTES (64 * WY_KIB)
#define CONGESTED_BYTES (4 * WY_MIB)
#define MAX_QUEUED_BYTES (256 * WY_MIB)

typedef struct {
    int64_t attempt, offset;
    char *sha256, *path;
} Pull;

struct WyLink {
    uv_tcp_t socket;
    uv_timer_t heartbeat;
    uv_connect_t connecting;
    const WyLinkHandlers *handlers;
    void *context;

    const WyIdentity *identity; /* until the first byte has shown whether the peer speaks TLS */
    WyTls *tls;
    bool unauthenticated;

    GString *unsent; /* while it is connecting */
    GString *input;
    int silent_beats;
    GHashTable *pulls; /* by attempt */
    char *why_closed;
};

static void pull_free(void *pointer)
{
    Pull *pull = pointer;
    g_free(pull->sha256);
    g_free(pull->path);
    g_free(pull);
}

/* Closing. */

static void on_all_closed(uv_handle_t *heartbeat)
{
    WyLink *link = heartbeat->data;
    link->handlers->closed(link->context, link->why_closed);
    g_clear_pointer(&link->tls, wy_tls_free);
    if (link->unsent)
        g_string_free(link->unsent, true);
    g_string_free(link->input, true);
    g_hash_table_unref(link->pulls);
    g_free(link->why_closed);
    g_free(link);
}

static void on_socket_closed(uv_handle_t *socket)
{
    WyLink *link = socket->data;
    uv_close((uv_handle_t *)&link->heartbeat, on_all_closed);
}

void wy_link_close(WyLink *link, const char *why)
{
    if (link->why_closed)
        return;
    link->why_closed = g_strdup(why);
    uv_close((uv_handle_t *)&link->socket, on_socket_closed);
}

static void check(WyLink *link, int status)
{
    if (status < 0)
        wy_link_close(link, status == UV_EOF ? "the other side hung up" : uv_strerror(status));
}

/* Sending. */

static void on_written(uv_write_t *request, int status)
{
    check(request->handle->data, status);
    g_string_free(request->data, true);
    g_free(request);
}

/* Takes the bytes, which may be NULL. */
static void write_out(WyLink *link, GString *bytes)
{
    if (!bytes)
        return;
    uv_write_t *request = g_new(uv_write_t, 1);
    *request = (uv_write_t){.data = bytes, .handle = (uv_stream_t *)&link->socket};
    uv_buf_t buffer = uv_buf_init(bytes->str, (unsigned)bytes->len);
    int status = uv_write(request, request->handle, &buffer, 1, on_written);
    if (status < 0)
        on_written(request, status);
}

void wy_link_send(WyLink *link, const WyMessage *message)
{
    if (link->socket.write_queue_size > MAX_QUEUED_BYTES)
        wy_link_close(link, "the other side does not read");
    if (link->why_closed)
        return;

    g_autoptr(GString) frame = wy_frame_encode(message);
    if (link->tls)
        wy_tls_send(link->tls, frame->str, frame->len);
    if (link->unsent && !link->tls)
        g_string_append_len(link->unsent, frame->str, (gssize)frame->len);
    if (!link->unsent)
        write_out(link, link->tls ? wy_tls_take_output(link->tls) : g_steal_pointer(&frame));
}

bool wy_link_is_congested(const WyLink *link)
{
    return link->socket.write_queue_size > CONGESTED_BYTES;
}

/* Transfers. */

static void ask(WyLink *link, const Pull *pull)
{
    wy_link_send(link, &(WyMessage){WY_MESSAGE_WANT, .attempt = pull->attempt,
                                    .sha256 = pull->sha256, .offset = pull->offset});
}

void wy_link_pull(WyLink *link, int64_t attempt, const char *sha256, const char *path)
{
    Pull *pull = g_new(Pull, 1);
    *pull = (Pull){attempt, MAX(wy_file_size(path), 0), g_strdup(sha256), g_strdup(path)};
    g_hash_table_replace(link->pulls, &pull->attempt, pull);
    ask(link, pull);
}

void wy_link_forget(WyLink *link, int64_t attempt)
{
    g_hash_table_remove(link->pulls, &attempt);
}

static void on_want(WyLink *link, const WyMessage *want)
{
    g_autofree char *path = wy_hash_is_valid(want->sha256)
                                ? link->handlers->locate(link->context, want->attempt, want->sha256)
                                : NULL;
    g_autoptr(GString) part =
        path ? wy_file_read_part(path, want->offset, WY_MAX_CHUNK_BYTES, NULL) : NULL;
    wy_link_send(link,
                 &(WyMessage){WY_MESSAGE_CHUNK, .attempt = want->attempt, .sha256 = want->sha256,
                              .offset = want->offset, .size = part ? wy_file_size(path) : -1,
                              .payload = part ? part->str : NULL,
                              .payload_size = part ? part->len : 0});
}

static bool save_chunk(Pull *pull, const WyMessage *chunk, GError **error)
{
    if (chunk->size < 0 || (chunk->payload_size == 0 && pull->offset < chunk->size))
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the other side has lost the blob %s",
                       pull->sha256);
    g_autoptr(FILE) file = wy_file_open(pull->path, "ab", error);
    pull->offset += (int64_t)chunk->payload_size;
    return file && wy_file_sink(chunk->payload, chunk->payload_size, file, error);
}

static void on_chunk(WyLink *link, const WyMessage *chunk)
{
    Pull *pull = g_hash_table_lookup(link->pulls, &chunk->attempt);
    if (!pull || !wy_equal(pull->sha256, chunk->sha256) || pull->offset != chunk->offset)
        return;

    g_autoptr(GError) error = NULL;
    if (save_chunk(pull, chunk, &error) && pull->offset < chunk->size) {
        ask(link, pull);
        return;
    }
    wy_link_forget(link, chunk->attempt);
    link->handlers->pulled(link->context, chunk->attempt, error);
}

/* Receiving. */

static void dispatch(WyLink *link, const WyMessage *message)
{
    if (link->unauthenticated && message->type != WY_MESSAGE_HELLO)
        wy_link_close(link, "it did not start with a hello");
    else if (message->type == WY_MESSAGE_WANT)
        on_want(link, message);
    else if (message->type == WY_MESSAGE_CHUNK)
        on_chunk(link, message);
    else if (message->type != WY_MESSAGE_HEARTBEAT)
        link->handlers->message(link->context, message);
}

static void on_allocate(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer)
{
    static char shared[READ_BYTES]; /* libuv hands each read back before it starts another */
    *buffer = uv_buf_init(shared, sizeof shared);
}

static void take_input(WyLink *link, const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    if (link->identity && data[0] == WY_TLS_FIRST_BYTE)
        link->tls = wy_tls_accept(link->identity);
    link->identity = NULL;
    if (!link->tls)
        g_string_append_len(link->input, data, (gssize)size);
    else if (wy_tls_receive(link->tls, data, size, link->input, &error))
        write_out(link, wy_tls_take_output(link->tls));
    else
        wy_link_close(link, error->message);
}

/* A string never shrinks, and hundreds of links would each keep room for a chunk. */
static void drop_input(WyLink *link, size_t size)
{
    g_autoptr(GString) old = link->input;
    link->input = g_string_new_len(old->str + size, (gssize)(old->len - size));
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    WyLink *link = socket->data;
    check(link, (int)size);
    if (size <= 0)
        return;
    link->silent_beats = 0;
    take_input(link, buffer->base, (size_t)size);
    if (link->unauthenticated && link->input->len > WY_MAX_HELLO_BYTES)
        wy_link_close(link, "its hello is past the limit");

    size_t done = 0;
    while (!link->why_closed) {
        g_autoptr(GError) error = NULL;
        size_t used = 0;
        g_autoptr(WyMessage) message =
            wy_frame_decode(link->input->str + done, link->input->len - done, &used, &error);
        if (error)
            wy_link_close(link, error->message);
        if (!message)
            break;
        done += used;
        dispatch(link, message);
    }
    if (done)
        drop_input(link, done);
}

/* Counting beats, not time, keeps a process that was suspended from blaming its peer. */
static void on_heartbeat(uv_timer_t *heartbeat)
{
    WyLink *link = heartbeat->data;
    if (link->unauthenticated)
        wy_link_close(link, "it did not say hello in time");
    else if (++link->silent_beats > MISSED_HEARTBEATS)
        wy_link_close(link, "the other side went silent");
    wy_link_send(link, &(WyMessage){WY_MESSAGE_HEARTBEAT});
}

/* Opening. */

WyLink *wy_link_new(uv_loop_t *loop, const WyLinkHandlers *handlers, void *context)
{
    WyLink *link = g_new0(WyLink, 1);
    link->handlers = handlers;
    link->context = context;
    link->input = g_string_new(NULL);
    link->pulls = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, pull_free);
    uv_tcp_init(loop, &link->socket);
    uv_timer_init(loop, &link->heartbeat);
    link->socket.data = link->heartbeat.data = link;
    uv_timer_start(&link->heartbeat, on_heartbeat, HEARTBEAT_MS, HEARTBEAT_MS);
    return link;
}

static void begin(WyLink *link, int status)
{
    check(link, status);
    if (link->why_closed)
        return;
    uv_tcp_nodelay(&link->socket, true);
    check(link, uv_read_start((uv_stream_t *)&link->socket, on_allocate, on_read));
}

void wy_link_accept(WyLink *link, uv_stream_t *listener, const WyIdentity *identity)
{
    link->identity = identity;
    link->unauthenticated = true;
    uv_timer_start(&link->heartbeat, on_heartbeat, HELLO_TIMEOUT_MS, HEARTBEAT_MS);
    begin(link, uv_accept(listener, (uv_stream_t *)&link->socket));
}

void wy_link_adopt(WyLink *link, uv_os_sock_t socket)
{
    begin(link, uv_tcp_open(&link->socket, socket));
}

static void on_connected(uv_connect_t *request, int status)
{
    WyLink *link = request->handle->data;
    begin(link, status);
    if (!link->why_closed)
        write_out(link, g_steal_pointer(&link->unsent));
}

void wy_link_connect(WyLink *link, const struct sockaddr *address, const char *pin)
{
    link->tls = pin ? wy_tls_connect(pin) : NULL;
    link->unsent = pin ? wy_tls_take_output(link->tls) : g_string_new(NULL);
    check(link, uv_tcp_connect(&link->connecting, &link->socket, address, on_connected));
}

bool wy_link_is_encrypted(const WyLink *link)
{
    return link->tls;
}

bool wy_link_peer_is_own(const WyLink *link)
{
    return wy_socket_peer_is_own(&link->socket);
}

void wy_link_trust(WyLink *link)
{
    link->unauthenticated = false;
    uv_timer_again(&link->heartbeat);
}
