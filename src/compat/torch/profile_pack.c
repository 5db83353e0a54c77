#include "wheelyard/compat/torch/profile_pack.h"

#include "profile_pack_format.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>
#include <zstd.h>

typedef struct {
    const char *first; /* inside the book's index */
    const char *packed;
    size_t packed_size;
    GString *entries; /* once it has been unpacked */
} Block;

struct WyBook {
    GMappedFile *file;
    GPtrArray *profiles;
    GString *index;
    GArray *blocks;
    ZSTD_DCtx *zstd;
    GMutex lock; /* held to unpack a block, since threads share the atlas */
};

typedef struct {
    const char *at, *end;
} Span;

static size_t take_number(Span *span, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width && span->at < span->end; i++)
        value |= (size_t)(uint8_t)*span->at++ << 8 * i;
    return value;
}

static Span take_bytes(Span *span, size_t size)
{
    Span part = {span->at, span->at + MIN(size, (size_t)(span->end - span->at))};
    span->at = part.end;
    return part;
}

/* Only for spans over a GString, which always ends in a NUL. */
static const char *take_string(Span *span)
{
    return take_bytes(span, strlen(span->at) + 1).at;
}

static Span span_of(const GString *text)
{
    return (Span){text->str, text->str + text->len};
}

/* Leaves `text` empty if the bytes are damaged. */
static bool unpack(WyBook *book, Span packed, GString *text)
{
    size_t packed_size = (size_t)(packed.end - packed.at);
    unsigned long long size = ZSTD_getFrameContentSize(packed.at, packed_size);
    if (size > WY_MAX_JSON_BYTES) /* as are the codes for a size that is unknown */
        return false;
    g_string_set_size(text, size);
    bool sound = ZSTD_decompressDCtx(book->zstd, text->str, size, packed.at, packed_size) == size;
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

static bool read_contents(WyBook *book, const GString *text)
{
    g_autoptr(json_t) list = wy_json_parse(text->str, text->len, NULL);
    guint libraries = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        WyProfile *profile = wy_record_from_json(&wy_profile_type, json_array_get(list, i), NULL);
        if (!profile)
            return false;
        g_ptr_array_add(book->profiles, profile);
        profile->book = book;
        profile->first_library = libraries;
        libraries += profile->libraries->len;
        if (!is_complete(profile))
            return false;
    }
    return json_is_array(list);
}

static bool read_index(WyBook *book, Span blocks)
{
    for (Span index = span_of(book->index); index.at < index.end;) {
        Block block = {.packed_size = take_number(&index, 4), .packed = blocks.at};
        block.first = take_string(&index);
        if (block.packed_size > (size_t)(blocks.end - blocks.at))
            return false;
        blocks.at += block.packed_size;
        g_array_append_val(book->blocks, block);
    }
    return blocks.at == blocks.end;
}

WyBook *wy_book_parse(const void *data, size_t size, GError **error)
{
    if (size < BOOK_MAGIC_BYTES || memcmp(data, BOOK_MAGIC, BOOK_MAGIC_BYTES) != 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "this is not a file of torch profiles");

    g_autoptr(WyBook) book = g_new0(WyBook, 1);
    book->profiles = wy_record_list(&wy_profile_type);
    book->blocks = g_array_new(false, false, sizeof(Block));
    book->index = g_string_new(NULL);
    book->zstd = ZSTD_createDCtx();
    g_mutex_init(&book->lock);

    Span file = {(const char *)data + BOOK_MAGIC_BYTES, (const char *)data + size};
    g_autoptr(GString) contents = g_string_new(NULL);
    if (!unpack(book, take_bytes(&file, take_number(&file, 4)), contents) ||
        !unpack(book, take_bytes(&file, take_number(&file, 4)), book->index) ||
        !read_contents(book, contents) || !read_index(book, file))
        return wy_fail_null(error, WY_ERROR_INPUT, "this file of torch profiles is damaged");
    return g_steal_pointer(&book);
}

WyBook *wy_book_open(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return NULL;
    WyBook *book =
        wy_book_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
    if (book)
        book->file = g_steal_pointer(&file);
    else
        g_prefix_error(error, "%s: ", path);
    return book;
}

void wy_book_free(void *pointer)
{
    WyBook *book = pointer;
    for (guint i = 0; i < book->blocks->len; i++)
        if (g_array_index(book->blocks, Block, i).entries)
            g_string_free(g_array_index(book->blocks, Block, i).entries, true);
    g_array_unref(book->blocks);
    g_string_free(book->index, true);
    g_ptr_array_unref(book->profiles);
    g_clear_pointer(&book->file, g_mapped_file_unref);
    ZSTD_freeDCtx(book->zstd);
    g_mutex_clear(&book->lock);
    g_free(book);
}

const GPtrArray *wy_book_profiles(const WyBook *book)
{
    return book->profiles;
}

/* Walks the entries in order, from the block where a symbol would be. */
typedef struct {
    WyBook *book;
    guint next_block;
    Span entries;
    const char *symbol;
    Span libraries;
} Walk;

static Walk walk_near(WyBook *book, const char *symbol)
{
    guint low = 0, high = book->blocks->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        bool before = strcmp(g_array_index(book->blocks, Block, middle).first, symbol) <= 0;
        *(before ? &low : &high) = middle;
    }
    return (Walk){.book = book, .next_block = low};
}

static Span entries_of(WyBook *book, guint index)
{
    g_mutex_lock(&book->lock);
    Block *block = &g_array_index(book->blocks, Block, index);
    if (!block->entries) {
        block->entries = g_string_new(NULL);
        unpack(book, (Span){block->packed, block->packed + block->packed_size}, block->entries);
    }
    g_mutex_unlock(&book->lock);
    return span_of(block->entries);
}

static bool walk_next(Walk *walk)
{
    while (walk->entries.at == walk->entries.end) {
        if (walk->next_block >= walk->book->blocks->len)
            return false;
        walk->entries = entries_of(walk->book, walk->next_block++);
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

bool wy_profile_exports(const WyProfile *profile, const char *symbol, const bool *among)
{
    Walk walk = walk_near(profile->book, symbol);
    if (!walk_to(&walk, symbol) || !g_str_equal(walk.symbol, symbol))
        return false;
    for (int library; (library = walk_exporter(&walk, profile)) >= 0;)
        if (!among || among[library])
            return true;
    return false;
}

GPtrArray *wy_profile_exports_from(const WyProfile *profile, const char *prefix)
{
    GPtrArray *symbols = wy_strings_new();
    Walk walk = walk_near(profile->book, prefix);
    for (bool more = walk_to(&walk, prefix); more && g_str_has_prefix(walk.symbol, prefix);
         more = walk_next(&walk))
        if (walk_exporter(&walk, profile) >= 0)
            wy_strings_add(symbols, walk.symbol);
    return symbols;
}

WyDraft *wy_book_extract(const WyProfile *profile)
{
    WyDraft *draft = wy_draft_of(wy_record_copy(&wy_profile_type, profile));

    for (Walk walk = walk_near(profile->book, ""); walk_next(&walk);)
        for (int library; (library = walk_exporter(&walk, profile)) >= 0;)
            wy_strings_add(draft->exports->pdata[library], walk.symbol);
    return draft;
}
