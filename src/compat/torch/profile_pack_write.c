#include "wheelyard/compat/torch/profile_pack.h"

#include "profile_pack_format.h"

#include <string.h>
#include <zstd.h>

typedef struct {
    const char *symbol;
    guint library;
} Export;

static int compare_exports(const void *left, const void *right)
{
    const Export *a = left, *b = right;
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : (int)a->library - (int)b->library;
}

static void put_number(GString *out, size_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        g_string_append_c(out, (char)(value >> 8 * i));
}

static void put_string(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

/* Appends the packed bytes to `out`, and their size to `sizes`, which may be `out` too. */
static void put_packed(GString *out, GString *sizes, const GString *plain, int level)
{
    size_t room = ZSTD_compressBound(plain->len);
    g_autofree char *packed = g_malloc(room);
    size_t size = ZSTD_compress(packed, room, plain->str, plain->len, level);
    g_assert(!ZSTD_isError(size));
    put_number(sizes, size, 4);
    g_string_append_len(out, packed, (gssize)size);
}

static void put_blocks(GString *blocks, GString *index, const GArray *exports, int level)
{
    g_autoptr(GString) block = g_string_new(NULL);
    const Export *all = (const Export *)(void *)exports->data;
    size_t names = 0; /* the lists of libraries repeat, so they pack to almost nothing */
    for (guint i = 0, end = 0; i < exports->len;) {
        while (end < exports->len && g_str_equal(all[end].symbol, all[i].symbol))
            end++;
        put_string(block, all[i].symbol);
        names += strlen(all[i].symbol);
        put_number(block, end - i, 2);
        for (; i < end; i++)
            put_number(block, all[i].library, 2);

        if (names >= (size_t)PACK_BLOCK_BYTES || i == exports->len) {
            put_packed(blocks, index, block, level);
            put_string(index, block->str);
            g_string_truncate(block, 0);
            names = 0;
        }
    }
}

bool wy_profile_pack_write(const char *path, const GPtrArray *builders, bool best_compression,
                           GError **error)
{
    g_autoptr(json_t) profiles = json_array();
    g_autoptr(GArray) exports = g_array_new(false, false, sizeof(Export));
    guint library = 0;
    WY_EACH (const WyProfileBuilder, builder, builders) {
        json_array_append_new(profiles, wy_record_to_json(&wy_profile_type, builder->profile));
        WY_EACH (const GPtrArray, symbols, builder->exports) {
            WY_EACH (const char, symbol, symbols)
                g_array_append_vals(exports, &(Export){symbol, library}, 1);
            library++;
        }
    }
    if (library > PACK_MAX_LIBRARIES)
        return wy_fail(error, WY_ERROR_INPUT, "a profile pack holds at most %d libraries",
                       PACK_MAX_LIBRARIES);
    g_array_sort(exports, compare_exports);

    int level = best_compression ? 19 : 3;
    g_autoptr(GString) blocks = g_string_new(NULL);
    g_autoptr(GString) index = g_string_new(NULL);
    put_blocks(blocks, index, exports, level);

    g_autofree char *json = wy_json_text(profiles);
    g_autoptr(GString) contents = g_string_new(json);
    g_autoptr(GString) file = g_string_new(PACK_MAGIC);
    put_packed(file, file, contents, level);
    put_packed(file, file, index, level);
    g_string_append_len(file, blocks->str, (gssize)blocks->len);
    return wy_file_write(path, file->str, (gssize)file->len, error);
}
