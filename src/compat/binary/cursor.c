#include "cursor.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

#define PAGE_BYTES 4096
#define PAGES 1024

struct WySource {
    FILE *file;
    uint64_t size;
    const char *problem;
    int64_t name_bytes;
    uint64_t cached[PAGES]; /* the number of the page in each slot, plus one */
    uint8_t *pages;
};

WySource *wy_source_new(FILE *file)
{
    WySource *source = g_new0(WySource, 1);
    source->file = file;
    off_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : 0;
    source->size = (uint64_t)MAX(size, 0);
    source->pages = g_malloc(MIN(source->size, (uint64_t)PAGES * PAGE_BYTES));
    return source;
}

void wy_source_free(WySource *source)
{
    g_free(source->pages);
    g_free(source);
}

const char *wy_source_problem(const WySource *source)
{
    return source->problem;
}

bool wy_cursor_ok(WyCursor cursor)
{
    return !cursor.source->problem;
}

bool wy_cursor_expect(WyCursor cursor, bool condition, const char *problem)
{
    if (!condition && wy_cursor_ok(cursor))
        cursor.source->problem = problem;
    return wy_cursor_ok(cursor);
}

static bool holds(WyCursor cursor, uint64_t at, uint64_t size)
{
    return wy_cursor_expect(cursor, at <= cursor.size && size <= cursor.size - at,
                            "it is cut short or damaged");
}

WyCursor wy_cursor_whole(WySource *source)
{
    return (WyCursor){source, 0, source->size};
}

WyCursor wy_cursor_view(WyCursor cursor, uint64_t at, uint64_t size)
{
    if (!holds(cursor, at, size))
        return (WyCursor){cursor.source, 0, 0};
    return (WyCursor){cursor.source, cursor.start + at, size};
}

WyCursor wy_cursor_rest(WyCursor cursor, uint64_t at)
{
    return wy_cursor_view(cursor, at, cursor.size - MIN(at, cursor.size));
}

/* The bytes from `at` to the end of their page or of the view; NULL after a failure. */
static const uint8_t *peek(WyCursor cursor, uint64_t at, size_t *size)
{
    if (!holds(cursor, at, 1))
        return NULL;
    WySource *source = cursor.source;
    uint64_t offset = cursor.start + at, page = offset / PAGE_BYTES;
    uint8_t *slot = source->pages + page % PAGES * PAGE_BYTES;
    if (source->cached[page % PAGES] != page + 1) {
        size_t length = MIN(PAGE_BYTES, source->size - page * PAGE_BYTES);
        bool loaded = fseeko(source->file, (off_t)(page * PAGE_BYTES), SEEK_SET) == 0 &&
                      fread(slot, 1, length, source->file) == length;
        if (!wy_cursor_expect(cursor, loaded, "it cannot be read"))
            return NULL;
        source->cached[page % PAGES] = page + 1;
    }
    *size = MIN(PAGE_BYTES - offset % PAGE_BYTES, cursor.size - at);
    return slot + offset % PAGE_BYTES;
}

static uint64_t number(WyCursor cursor, uint64_t at, size_t width)
{
    uint64_t value = 0;
    for (size_t done = 0, size; done < width;) {
        const uint8_t *bytes = peek(cursor, at + done, &size);
        if (!bytes)
            return 0;
        for (; size > 0 && done < width; size--)
            value |= (uint64_t)*bytes++ << 8 * done++;
    }
    return value;
}

uint8_t wy_cursor_u8(WyCursor cursor, uint64_t at)
{
    return (uint8_t)number(cursor, at, 1);
}

uint16_t wy_cursor_u16(WyCursor cursor, uint64_t at)
{
    return (uint16_t)number(cursor, at, 2);
}

uint32_t wy_cursor_u32(WyCursor cursor, uint64_t at)
{
    return (uint32_t)number(cursor, at, 4);
}

uint64_t wy_cursor_u64(WyCursor cursor, uint64_t at)
{
    return number(cursor, at, 8);
}

char *wy_cursor_string(WyCursor cursor, uint64_t at)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t size;
    for (const uint8_t *bytes; (bytes = peek(cursor, at + text->len, &size));) {
        size_t length = strnlen((const char *)bytes, size);
        g_string_append_len(text, (const char *)bytes, (gssize)length);
        cursor.source->name_bytes += (int64_t)length + 1;
        if (!wy_cursor_expect(cursor, cursor.source->name_bytes <= WY_MAX_NAMES_BYTES,
                              "its names are past the limit of 128 MiB") ||
            length < size)
            break;
    }
    return g_strdup(text->str);
}

bool wy_cursor_has(WyCursor cursor, uint64_t at, const char *bytes, size_t size)
{
    for (size_t done = 0, length; done < size; done += length) {
        const uint8_t *own = at + done < cursor.size ? peek(cursor, at + done, &length) : NULL;
        if (!own || memcmp(own, bytes + done, MIN(length, size - done)) != 0)
            return false;
    }
    return true;
}

bool wy_cursor_seek(WyCursor *cursor, const char *text)
{
    for (uint64_t at = 0; at < cursor->size;) {
        size_t size;
        const uint8_t *bytes = peek(*cursor, at, &size);
        if (!bytes)
            return false;
        const uint8_t *first = memchr(bytes, *text, size);
        at += first ? (size_t)(first - bytes) : size;
        if (first && wy_cursor_has(*cursor, at, text, strlen(text))) {
            *cursor = wy_cursor_rest(*cursor, at + strlen(text));
            return true;
        }
        at += first != NULL;
    }
    return false;
}
