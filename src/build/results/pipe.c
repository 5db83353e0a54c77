#include "pipe.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define READ_BYTES (64 * WY_KIB)

struct WyPipe {
    uv_pipe_t socket;
    uv_connect_t connecting;
    const WyPipeHandlers *handlers;
    void *context;
    GString *input;
    char buffer[READ_BYTES];
};

char *wy_pipe_short_path(const char *folder, int *descriptor)
{
    uv_fs_t request;
    *descriptor = uv_fs_open(NULL, &request, folder, O_RDONLY, 0, NULL);
    uv_fs_req_cleanup(&request);
    return *descriptor < 0 ? NULL
                           : g_strdup_printf("/proc/self/fd/%d/" WY_RELAY_SOCKET, *descriptor);
}

static bool is_closing(const WyPipe *pipe)
{
    return uv_is_closing((const uv_handle_t *)&pipe->socket);
}

static void on_closed(uv_handle_t *socket)
{
    WyPipe *pipe = socket->data;
    pipe->handlers->closed(pipe->context);
    g_string_free(pipe->input, true);
    g_free(pipe);
}

void wy_pipe_close(WyPipe *pipe)
{
    if (!is_closing(pipe))
        uv_close((uv_handle_t *)&pipe->socket, on_closed);
}

static void check(WyPipe *pipe, int status)
{
    if (status < 0)
        wy_pipe_close(pipe);
}

static void on_written(uv_write_t *request, int status)
{
    check(request->handle->data, status);
    g_string_free(request->data, true);
    g_free(request);
}

void wy_pipe_send(WyPipe *pipe, const WyMessage *message)
{
    if (is_closing(pipe))
        return;
    GString *frame = wy_frame_encode(message);
    uv_write_t *request = g_new(uv_write_t, 1);
    *request = (uv_write_t){.data = frame, .handle = (uv_stream_t *)&pipe->socket};
    uv_buf_t buffer = uv_buf_init(frame->str, (unsigned)frame->len);
    int status = uv_write(request, request->handle, &buffer, 1, on_written);
    if (status < 0)
        on_written(request, status);
}

static void on_allocate(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer)
{
    WyPipe *pipe = socket->data;
    *buffer = uv_buf_init(pipe->buffer, sizeof pipe->buffer);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    WyPipe *pipe = socket->data;
    check(pipe, (int)size);
    g_string_append_len(pipe->input, buffer->base, MAX(size, 0));
    while (!is_closing(pipe)) {
        g_autoptr(GError) error = NULL;
        size_t used = 0;
        g_autoptr(WyMessage) message =
            wy_frame_decode(pipe->input->str, pipe->input->len, &used, &error);
        if (error)
            wy_pipe_close(pipe);
        if (!message)
            break;
        pipe->handlers->message(pipe->context, message);
        g_string_erase(pipe->input, 0, (gssize)used);
    }
}

WyPipe *wy_pipe_new(uv_loop_t *loop, const WyPipeHandlers *handlers, void *context)
{
    WyPipe *pipe = g_new(WyPipe, 1);
    uv_pipe_init(loop, &pipe->socket, false);
    pipe->socket.data = pipe;
    pipe->handlers = handlers;
    pipe->context = context;
    pipe->input = g_string_new(NULL);
    return pipe;
}

static void begin(WyPipe *pipe, int status)
{
    check(pipe, status);
    if (!is_closing(pipe))
        check(pipe, uv_read_start((uv_stream_t *)&pipe->socket, on_allocate, on_read));
}

void wy_pipe_accept(WyPipe *pipe, uv_stream_t *listener)
{
    begin(pipe, uv_accept(listener, (uv_stream_t *)&pipe->socket));
}

static void on_connected(uv_connect_t *request, int status)
{
    begin(request->handle->data, status);
}

void wy_pipe_connect(WyPipe *pipe, const char *folder)
{
    int descriptor;
    g_autofree char *path = wy_pipe_short_path(folder, &descriptor);
    if (!path) {
        wy_pipe_close(pipe);
        return;
    }
    uv_pipe_connect(&pipe->connecting, &pipe->socket, path, on_connected);
    g_close(descriptor, NULL);
}
