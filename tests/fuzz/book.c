/* Takes a pack, or plain parts: the table of contents, then each block. */
#include "target.h"

#include "../../src/compat/torch/profile_pack_format.h"
#include "wheelyard/compat/torch/profile_pack.h"

#include <string.h>
#include <zstd.h>

static void put_packed(GString *out, GString *sizes, const void *data, size_t size)
{
    g_autofree char *packed = g_malloc(ZSTD_compressBound(size));
    size_t length = ZSTD_compress(packed, ZSTD_compressBound(size), data, size, 1);
    uint32_t number = GUINT32_TO_LE(length);
    g_string_append_len(sizes, (const char *)&number, sizeof number);
    g_string_append_len(out, packed, (gssize)length);
}

static GString *pack(const GPtrArray *parts)
{
    GString *file = g_string_new(PACK_MAGIC);
    g_autoptr(GString) index = g_string_new(NULL);
    g_autoptr(GString) blocks = g_string_new(NULL);
    WY_EACH (GBytes, part, parts) {
        size_t size;
        const char *data = g_bytes_get_data(part, &size);
        if (part_index == 0) {
            put_packed(file, file, data, size);
        } else if (size > 0) {
            put_packed(blocks, index, data, size);
            g_string_append_c(g_string_append_len(index, data, (gssize)strnlen(data, size)), '\0');
        }
    }
    put_packed(file, file, index->str, index->len);
    return g_string_append_len(file, blocks->str, (gssize)blocks->len);
}

static void read_pack(const void *data, size_t size)
{
    g_autoptr(WyProfilePack) pack = wy_profile_pack_parse(data, size, NULL);
    if (!pack)
        return;
    WY_EACH (const WyProfile, profile, wy_profile_pack_profiles(pack)) {
        g_autoptr(GPtrArray) symbols = wy_profile_exports_from(profile, "_Z");
        WY_EACH (const char, symbol, symbols)
            wy_profile_exports(profile, symbol, NULL);
        g_autoptr(WyProfileBuilder) builder = wy_profile_pack_extract(profile);
        g_assert_cmpuint(builder->exports->len, ==, profile->libraries->len);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && *data == '[') {
        g_autoptr(GPtrArray) parts = fuzz_split(data, size);
        g_autoptr(GString) file = pack(parts);
        read_pack(file->str, file->len);
    } else {
        read_pack(data, size);
    }
    return 0;
}
