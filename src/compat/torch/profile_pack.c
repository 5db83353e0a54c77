#include "wheelyard/compat/torch/profile_pack.h"

#include "profile_pack_format.h"
#include "wheelyard/compat/binary/export_table.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>
#include <zstd.h>

typedef struct {
    const char *first; /* inside the pack's index */
    const char *packed;
    size_t packed_size;
    GString *entries; /* once it has been unpacked */
} Block;

struct WyProfilePack {
    GMappedFile *file;
    GPtrArray *profiles;
    GString *index;
    GArray *blocks;
    ZSTD_DCtx *zstd;
    GMutex lock; /* held to unpack a block, since threads share the atlas */
};

typedef struct {
    const char *at, *end;
} Bytes;

static size_t take_number(Bytes *bytes, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width && bytes->at < bytes->end; i++)
        value |= (size_t)(uint8_t)*bytes->at++ << 8 * i;
    return value;
}

static Bytes take_bytes(Bytes *bytes, size_t size)
{
    Bytes part = {bytes->at, bytes->at + MIN(size, (size_t)(bytes->end - bytes->at))};
    bytes->at = part.end;
    return part;
}

/* Only for the bytes of a GString, which always ends in a NUL. */
static const char *take_string(Bytes *bytes)
{
    return take_bytes(bytes, strlen(bytes->at) + 1).at;
}

static Bytes bytes_of(const GString *text)
{
    return (Bytes){text->str, text->str + text->len};
}

/* Leaves `text` empty if the bytes are damaged. */
static bool unpack(WyProfilePack *pack, Bytes packed, GString *text)
{
    size_t packed_size = (size_t)(packed.end - packed.at);
    unsigned long long size = ZSTD_getFrameContentSize(packed.at, packed_size);
    if (size > WY_MAX_JSON_BYTES) /* as are the codes for a size that is unknown */
        return false;
    g_string_set_size(text, size);
    bool sound = ZSTD_decompressDCtx(pack->zstd, text->str, size, packed.at, packed_size) == size;
    g_string_truncate(text, sound ? size : 0);
    return sound;
}

static bool is_complete(const WyProfile *profile)
{
    WY_EACH (const WyLibrary, library, profile->libraries)
        if (!library->name)
            return false;
    return profile->key && profile->name;
}

static bool read_contents(WyProfilePack *pack, const GString *text)
{
    g_autoptr(json_t) list = wy_json_parse(text->str, text->len, NULL);
    guint libraries = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        WyProfile *profile = wy_record_from_json(&wy_profile_type, json_array_get(list, i), NULL);
        if (!profile)
            return false;
        g_ptr_array_add(pack->profiles, profile);
        profile->pack = pack;
        profile->first_library = libraries;
        libraries += profile->libraries->len;
        if (!is_complete(profile))
            return false;
    }
    return json_is_array(list);
}

static bool read_index(WyProfilePack *pack, Bytes blocks)
{
    for (Bytes index = bytes_of(pack->index); index.at < index.end;) {
        Block block = {.packed_size = take_number(&index, 4), .packed = blocks.at};
        block.first = take_string(&index);
        if (block.packed_size > (size_t)(blocks.end - blocks.at))
            return false;
        blocks.at += block.packed_size;
        g_array_append_val(pack->blocks, block);
    }
    return blocks.at == blocks.end;
}

WyProfilePack *wy_profile_pack_parse(const void *data, size_t size, GError **error)
{
    if (size < PACK_MAGIC_BYTES || memcmp(data, PACK_MAGIC, PACK_MAGIC_BYTES) != 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "this is not a file of torch profiles");

    g_autoptr(WyProfilePack) pack = g_new0(WyProfilePack, 1);
    pack->profiles = wy_record_list(&wy_profile_type);
    pack->blocks = g_array_new(false, false, sizeof(Block));
    pack->index = g_string_new(NULL);
    pack->zstd = ZSTD_createDCtx();
    g_mutex_init(&pack->lock);

    Bytes file = {(const char *)data + PACK_MAGIC_BYTES, (const char *)data + size};
    g_autoptr(GString) contents = g_string_new(NULL);
    if (!unpack(pack, take_bytes(&file, take_number(&file, 4)), contents) ||
        !unpack(pack, take_bytes(&file, take_number(&file, 4)), pack->index) ||
        !read_contents(pack, contents) || !read_index(pack, file))
        return wy_fail_null(error, WY_ERROR_INPUT, "this file of torch profiles is damaged");
    return g_steal_pointer(&pack);
}

WyProfilePack *wy_profile_pack_open(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return NULL;
    WyProfilePack *pack = wy_profile_pack_parse(g_mapped_file_get_contents(file),
                                                g_mapped_file_get_length(file), error);
    if (pack)
        pack->file = g_steal_pointer(&file);
    else
        g_prefix_error(error, "%s: ", path);
    return pack;
}

void wy_profile_pack_free(void *pointer)
{
    WyProfilePack *pack = pointer;
    for (guint i = 0; i < pack->blocks->len; i++)
        if (g_array_index(pack->blocks, Block, i).entries)
            g_string_free(g_array_index(pack->blocks, Block, i).entries, true);
    g_array_unref(pack->blocks);
    g_string_free(pack->index, true);
    g_ptr_array_unref(pack->profiles);
    g_clear_pointer(&pack->file, g_mapped_file_unref);
    ZSTD_freeDCtx(pack->zstd);
    g_mutex_clear(&pack->lock);
    g_free(pack);
}

bool wy_profile_pack_is_sound(WyProfilePack *pack)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pack->lock);
    for (guint i = 0; i < pack->blocks->len; i++) {
        const Block *block = &g_array_index(pack->blocks, Block, i);
        if (!unpack(pack, (Bytes){block->packed, block->packed + block->packed_size}, entries))
            return false;
    }
    return true;
}

const GPtrArray *wy_profile_pack_profiles(const WyProfilePack *pack)
{
    return pack->profiles;
}

/* Walks the entries in order, from the block where a symbol would be. */
typedef struct {
    WyProfilePack *pack;
    guint next_block;
    Bytes entries;
    const char *symbol;
    Bytes libraries;
} Walk;

static Walk walk_near(WyProfilePack *pack, const char *symbol)
{
    guint low = 0, high = pack->blocks->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        bool before = strcmp(g_array_index(pack->blocks, Block, middle).first, symbol) <= 0;
        *(before ? &low : &high) = middle;
    }
    return (Walk){.pack = pack, .next_block = low};
}

static Bytes entries_of(WyProfilePack *pack, guint index)
{
    g_mutex_lock(&pack->lock);
    Block *block = &g_array_index(pack->blocks, Block, index);
    if (!block->entries) {
        block->entries = g_string_new(NULL);
        unpack(pack, (Bytes){block->packed, block->packed + block->packed_size}, block->entries);
    }
    g_mutex_unlock(&pack->lock);
    return bytes_of(block->entries);
}

static bool walk_next(Walk *walk)
{
    while (walk->entries.at == walk->entries.end) {
        if (walk->next_block >= walk->pack->blocks->len)
            return false;
        walk->entries = entries_of(walk->pack, walk->next_block++);
    }
    walk->symbol = take_string(&walk->entries);
    walk->libraries = take_bytes(&walk->entries, 2 * take_number(&walk->entries, 2));
    return true;
}

/* Moves to the first entry that is not below `symbol`. */
static bool walk_to(Walk *walk, const char *symbol)
{
    while (walk_next(walk))
        if (strcmp(walk->symbol, symbol) >= 0)
            return true;
    return false;
}

/* The next of the profile's libraries that exports the current symbol, or -1. */
static int walk_exporter(Walk *walk, const WyProfile *profile)
{
    while (walk->libraries.at < walk->libraries.end) {
        size_t library = take_number(&walk->libraries, 2) - profile->first_library;
        if (library < profile->libraries->len)
            return (int)library;
    }
    return -1;
}

static bool tables_have(const GPtrArray *tables, const char *symbol, const bool *among)
{
    WY_EACH (WyExportTable, table, tables)
        if ((!among || among[table_index]) && wy_export_table_has(table, symbol))
            return true;
    return false;
}

static GPtrArray *tables_list_from(const GPtrArray *tables, const char *prefix)
{
    GPtrArray *symbols = wy_strings_new();
    WY_EACH (WyExportTable, table, tables) {
        const GPtrArray *all = wy_export_table_list(table);
        WY_EACH (const char, symbol, all)
            if (g_str_has_prefix(symbol, prefix))
                wy_strings_add(symbols, symbol);
    }
    wy_strings_sort(symbols);
    return symbols;
}

bool wy_profile_exports(const WyProfile *profile, const char *symbol, const bool *among)
{
    if (profile->export_tables)
        return tables_have(profile->export_tables, symbol, among);
    Walk walk = walk_near(profile->pack, symbol);
    if (!walk_to(&walk, symbol) || !g_str_equal(walk.symbol, symbol))
        return false;
    for (int library; (library = walk_exporter(&walk, profile)) >= 0;)
        if (!among || among[library])
            return true;
    return false;
}

GPtrArray *wy_profile_exports_from(const WyProfile *profile, const char *prefix)
{
    if (profile->export_tables)
        return tables_list_from(profile->export_tables, prefix);
    GPtrArray *symbols = wy_strings_new();
    Walk walk = walk_near(profile->pack, prefix);
    for (bool more = walk_to(&walk, prefix); more && g_str_has_prefix(walk.symbol, prefix);
         more = walk_next(&walk))
        if (walk_exporter(&walk, profile) >= 0)
            wy_strings_add(symbols, walk.symbol);
    return symbols;
}

WyProfileBuilder *wy_profile_pack_extract(const WyProfile *profile)
{
    WyProfileBuilder *builder = wy_profile_builder_of(wy_record_copy(&wy_profile_type, profile));
    if (profile->export_tables) {
        WY_EACH (WyExportTable, table, profile->export_tables)
            wy_strings_extend(builder->exports->pdata[table_index], wy_export_table_list(table));
        return builder;
    }
    for (Walk walk = walk_near(profile->pack, ""); walk_next(&walk);)
        for (int library; (library = walk_exporter(&walk, profile)) >= 0;)
            wy_strings_add(builder->exports->pdata[library], walk.symbol);
    return builder;
}
