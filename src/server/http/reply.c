#include "reply.h"

#include "wheelyard/server/web/site.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

typedef struct MHD_Response Reply;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, MHD_destroy_response)

const char *wy_request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

bool wy_range_parse(const char *header, int64_t size, int64_t *start, int64_t *length)
{
    g_autoptr(GPtrArray) parts = header ? wy_captures("^bytes=(?!-$)(\\d*)-(\\d*)$", header) : NULL;
    *start = 0;
    *length = size;
    if (!parts)
        return true;
    const char *from = parts->pdata[1], *to = parts->pdata[2];
    int64_t first = g_ascii_strtoll(from, NULL, 10), last = g_ascii_strtoll(to, NULL, 10);
    if (*from && *to && last < first)
        return true;
    *start = *from ? first : MAX(size - last, 0);
    *length = (*from && *to ? MIN(last, size - 1) + 1 : size) - *start;
    return *length > 0;
}

static void add_header(Reply *reply, const char *name, const char *value)
{
    if (value)
        MHD_add_response_header(reply, name, value);
}

static Reply *from_text(const char *text, size_t size)
{
    return MHD_create_response_from_buffer(size, (void *)text, MHD_RESPMEM_PERSISTENT);
}

static Reply *from_file(struct MHD_Connection *connection, const char *path, const char *etag,
                        unsigned *status)
{
    const char *if_range = wy_request_header(connection, "If-Range");
    bool may_split = *status == MHD_HTTP_OK && (!if_range || wy_equal(if_range, etag));
    int64_t size = wy_file_size(path), start, length;
    const char *range = may_split ? wy_request_header(connection, "Range") : NULL;
    bool satisfiable = wy_range_parse(range, size, &start, &length);

    int fd = satisfiable ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Reply *reply =
        fd < 0 ? from_text("", 0)
               : MHD_create_response_from_fd_at_offset64((uint64_t)length, fd, (uint64_t)start);
    g_autofree char *part = NULL;
    if (size < 0 || (satisfiable && fd < 0)) {
        *status = MHD_HTTP_INTERNAL_SERVER_ERROR;
        return reply;
    }
    if (!satisfiable) {
        *status = MHD_HTTP_RANGE_NOT_SATISFIABLE;
        part = g_strdup_printf("bytes */%" PRId64, size);
    } else if (length < size || (range && wy_matches("^bytes=(0-\\d*|-\\d+)$", range))) {
        *status = MHD_HTTP_PARTIAL_CONTENT;
        part = g_strdup_printf("bytes %" PRId64 "-%" PRId64 "/%" PRId64, start, start + length - 1,
                               size);
    }
    add_header(reply, "Content-Range", part);
    add_header(reply, "Accept-Ranges", "bytes");
    add_header(reply, "Cache-Control", "max-age=31536000, immutable");
    return reply;
}

static bool may_hold_scripts(const char *type)
{
    return g_str_has_prefix(type, "text/html") || g_str_has_prefix(type, "image/svg");
}

enum MHD_Result wy_reply_send(struct MHD_Connection *connection, const WyResponse *response)
{
    g_autofree char *etag = response->etag ? g_strdup_printf("\"%s\"", response->etag) : NULL;
    const char *cached = wy_request_header(connection, "If-None-Match");
    bool unchanged = etag && cached && (strstr(cached, etag) || g_str_equal(cached, "*"));
    unsigned status = unchanged ? MHD_HTTP_NOT_MODIFIED : response->status;

    /* The library leaves the body out of a 304, and keeps its length. */
    g_autoptr(Reply) reply = response->file ? from_file(connection, response->file, etag, &status)
                                            : from_text(response->body->str, response->body->len);
    if (!reply)
        return MHD_NO;
    add_header(reply, "Content-Type", response->content_type);
    add_header(reply, "X-Content-Type-Options", "nosniff");
    add_header(reply, "Content-Security-Policy",
               may_hold_scripts(response->content_type) ? WY_SITE_POLICY : NULL);
    add_header(reply, "ETag", etag);
    add_header(reply, "Location", response->location);
    add_header(reply, "Vary", response->negotiated ? "Accept" : NULL);
    add_header(reply, "Cache-Control", response->file ? NULL : "no-cache");
    add_header(reply, "WWW-Authenticate",
               status == MHD_HTTP_UNAUTHORIZED ? "Basic realm=\"wheelyard\"" : NULL);
    add_header(reply, "Retry-After", status == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : NULL);
    return MHD_queue_response(connection, status, reply);
}
