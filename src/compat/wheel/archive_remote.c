/* A wheel on a web server, which libzip reads through range requests. */
#include "archive_private.h"

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/net/http.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_WINDOW_BYTES (64 * WY_KIB)
#define MAX_WINDOW_BYTES (16 * WY_MIB)
#define TRIES 3
#define PARTIAL_CONTENT 206

typedef struct {
    char *url;
    WyHttpSession *session;
    uint64_t size, position;
    GString *window; /* the bytes that came last, */
    uint64_t start;  /* and where in the file they lie */
    zip_error_t zip_error;
    GError **failure; /* the archive's */
} Remote;

/* Always one explicit range: GitHub and PyPI refuse "the last N bytes". */
static bool fetch(Remote *remote, uint64_t start, uint64_t size, GError **error)
{
    g_autofree char *range = g_strdup_printf("%" PRIu64 "-%" PRIu64, start, start + size - 1);
    g_autoptr(GPtrArray) headers = wy_strings_new();
    wy_strings_addf(headers, "Range: bytes=%s", range);
    WyHttpRequest request = {.url = remote->url, .headers = headers, .session = remote->session};
    g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
    if (!reply)
        return false;

    const char *sent = g_hash_table_lookup(reply->headers, "content-range");
    g_autoptr(GPtrArray) parts = wy_captures("^bytes (\\d+-\\d+)/(\\d{1,18})$", sent ? sent : "");
    uint64_t total = parts ? g_ascii_strtoull(parts->pdata[2], NULL, 10) : 0;
    if (reply->status != PARTIAL_CONTENT || !parts || !wy_equal(parts->pdata[1], range) ||
        reply->body->len != size || (remote->size && total != remote->size))
        return wy_fail(error, WY_ERROR_FAILED, "its server did not send bytes %s (status %ld)",
                       range, reply->status);

    remote->size = total;
    remote->start = start;
    g_string_append_len(g_string_truncate(remote->window, 0), reply->body->str, (gssize)size);
    return true;
}

/* The window doubles while reading goes straight on, so a large member takes few requests. */
static bool move_window(Remote *remote)
{
    bool goes_on = remote->position == remote->start + remote->window->len;
    uint64_t size =
        CLAMP(goes_on ? 2 * (int64_t)remote->window->len : 0, FIRST_WINDOW_BYTES, MAX_WINDOW_BYTES);
    for (int try = 0; try < TRIES; try++) {
        g_clear_error(remote->failure);
        if (fetch(remote, remote->position, MIN(size, remote->size - remote->position),
                  remote->failure))
            return true;
    }
    zip_error_set(&remote->zip_error, ZIP_ER_READ, 0);
    return false;
}

static zip_int64_t read_some(Remote *remote, void *data, uint64_t room)
{
    if (remote->position >= remote->size)
        return 0;
    if (remote->position - remote->start >= remote->window->len && !move_window(remote))
        return -1;
    uint64_t offset = remote->position - remote->start;
    uint64_t size = MIN(room, remote->window->len - offset);
    memcpy(data, remote->window->str + offset, size);
    remote->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t seek(Remote *remote, void *data, uint64_t size)
{
    zip_int64_t position = zip_source_seek_compute_offset(remote->position, remote->size, data,
                                                          size, &remote->zip_error);
    if (position >= 0)
        remote->position = (uint64_t)position;
    return MIN(position, 0);
}

static zip_int64_t describe(const Remote *remote, zip_stat_t *status)
{
    zip_stat_init(status);
    status->size = remote->size;
    status->valid = ZIP_STAT_SIZE;
    return sizeof *status;
}

static zip_int64_t on_command(void *context, void *data, zip_uint64_t size,
                              zip_source_cmd_t command)
{
    Remote *remote = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_some(remote, data, size);
    case ZIP_SOURCE_SEEK:
        return seek(remote, data, size);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)remote->position;
    case ZIP_SOURCE_STAT:
        return describe(remote, data);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&remote->zip_error, data, size);
    case ZIP_SOURCE_FREE:
        wy_http_session_free(remote->session);
        g_string_free(remote->window, true);
        g_free(remote->url);
        g_free(remote);
        return 0;
    default:
        return 0;
    }
}

WyArchive *wy_archive_open_remote(const char *url, GError **error)
{
    g_autofree char *label = wy_url_filename(url);
    g_autoptr(WyArchive) archive = wy_archive_new(label);
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){g_strdup(url), wy_http_session_new(), .window = g_string_new(NULL),
                       .failure = &archive->failure};
    zip_source_t *source = zip_source_function_create(on_command, remote, NULL);
    if (!fetch(remote, 0, 1, NULL)) {
        zip_source_free(source);
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s cannot be read in parts", label);
    }

    uint64_t size = remote->size;
    if (!(archive->zip = zip_open_from_source(source, ZIP_RDONLY, NULL)))
        zip_source_free(source);
    return wy_archive_list(archive, size, error) ? g_steal_pointer(&archive) : NULL;
}
