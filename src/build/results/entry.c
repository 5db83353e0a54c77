#include "entry.h"

#include "wheelyard/build/results/folder.h"

#include <zstd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

GPtrArray *wy_entry_parts_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

GString *wy_entry_pack(const GPtrArray *parts)
{
    g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
    g_autoptr(GString) entry = g_string_new(NULL);
    int64_t total = 0;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    WY_EACH (GBytes, part, parts) {
        size_t size, start = entry->len;
        const void *data = g_bytes_get_data(part, &size);
        if ((total += (int64_t)size) > WY_MAX_CACHE_ENTRY_BYTES)
            return NULL;
        g_string_set_size(entry, start + ZSTD_compressBound(size));
        size_t packed = ZSTD_compress2(zstd, entry->str + start, entry->len - start, data, size);
        if (ZSTD_isError(packed))
            return NULL;
        g_string_truncate(entry, start + packed);
    }
    return g_steal_pointer(&entry);
}

static GBytes *unpack_frame(const char *frame, size_t size, size_t limit)
{
    unsigned long long whole = ZSTD_getFrameContentSize(frame, size);
    g_autofree char *part = whole <= limit ? g_try_malloc(whole + 1) : NULL;
    if (!part || ZSTD_decompress(part, whole, frame, size) != whole)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&part), whole);
}

GPtrArray *wy_entry_unpack(const char *data, size_t size, guint count)
{
    g_autoptr(GPtrArray) parts = wy_entry_parts_new();
    size_t room = WY_MAX_CACHE_ENTRY_BYTES;
    while (size && parts->len < count) {
        size_t frame = ZSTD_findFrameCompressedSize(data, size);
        GBytes *part = ZSTD_isError(frame) ? NULL : unpack_frame(data, frame, room);
        if (!part)
            return NULL;
        g_ptr_array_add(parts, part);
        room -= g_bytes_get_size(part);
        data += frame;
        size -= frame;
    }
    return size == 0 && parts->len == count ? g_steal_pointer(&parts) : NULL;
}
