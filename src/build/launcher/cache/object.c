/* Reads a relocatable ELF file: 64 bits, little-endian. Any other counts by its bytes. */
#include "cache.h"

#include "wheelyard/util/base/hash.h"

#include <string.h>

#define PYTHON_SYMBOL "^_?Py[A-Z_]|8pybind11|^__gnu_lto"
#define OTHER_CODE                                                                                 \
    "^\\.(gnu\\.lto_|nv)|^__nv" /* sections for a GPU, or for the linker to compile */

enum { SECTION_BYTES = 64, SYMBOL_BYTES = 24, RELOCATION_BYTES = 24 };
enum { TYPE_SYMBOLS = 2, TYPE_RELOCATIONS = 4, TYPE_NO_BITS = 8 };
enum { FLAG_LOADED = 2, FLAG_CODE = 4, KIND_DATA = 1, KIND_FUNCTION = 2 };

/* A read outside of one gives zero, or an empty span. */
typedef struct {
    const guint8 *data;
    uint64_t size;
} Span;

typedef struct {
    const char *name;
    uint64_t type, flags, size, link, info, alignment;
    Span content;
} Section;

typedef struct {
    Span file, headers, section_names;
    Span symbols, symbol_names;
} Object;

static Span part(Span span, uint64_t at, uint64_t size)
{
    return at < span.size && size <= span.size - at ? (Span){span.data + at, size} : (Span){0};
}

static uint64_t number(Span span, uint64_t at, uint64_t size)
{
    Span bytes = part(span, at, size);
    uint64_t value = 0;
    while (bytes.size--)
        value = value << 8 | bytes.data[bytes.size];
    return value;
}

static const char *string(Span table, uint64_t at)
{
    bool is_whole = at < table.size && table.data[table.size - 1] == '\0';
    return is_whole ? (const char *)table.data + at : "";
}

static Section section_at(const Object *object, uint64_t index)
{
    Span header = part(object->headers, index * SECTION_BYTES, SECTION_BYTES);
    Section section = {.name = string(object->section_names, number(header, 0, 4)),
                       .type = number(header, 4, 4),
                       .flags = number(header, 8, 8),
                       .size = number(header, 32, 8),
                       .link = number(header, 40, 4),
                       .info = number(header, 44, 4),
                       .alignment = number(header, 48, 8)};
    if (section.type != TYPE_NO_BITS)
        section.content = part(object->file, number(header, 24, 8), section.size);
    return section;
}

static bool open_object(Object *object, Span file)
{
    if (file.size < SECTION_BYTES || memcmp(file.data, "\177ELF\2\1", 6) != 0)
        return false;
    /* With many sections, the first one's header holds the numbers that do not fit the file's. */
    uint64_t start = number(file, 40, 8), count = number(file, 60, 2), names = number(file, 62, 2);
    *object = (Object){file, part(file, start, SECTION_BYTES)};
    Section first = section_at(object, 0);
    object->headers = part(file, start, (count ? count : (uint32_t)first.size) * SECTION_BYTES);
    object->section_names = section_at(object, names == 0xffff ? first.link : names).content;
    for (uint64_t i = 0; i < object->headers.size / SECTION_BYTES; i++) {
        Section section = section_at(object, i);
        if (section.type != TYPE_SYMBOLS)
            continue;
        object->symbols = section.content;
        object->symbol_names = section_at(object, section.link).content;
    }
    return object->symbols.size;
}

static Span symbol_at(const Object *object, uint64_t index)
{
    return part(object->symbols, index * SYMBOL_BYTES, SYMBOL_BYTES);
}

static bool is_local(Span symbol)
{
    return number(symbol, 4, 1) >> 4 == 0;
}

static void add_span(WyHash *hash, Span span)
{
    wy_hash_add(hash, &span.size, sizeof span.size);
    if (span.size)
        wy_hash_add(hash, span.data, span.size);
}

/* A local one counts without its name, which may hold one of the compiler's counters. */
static const char *lasting_name(const Object *object, Span symbol)
{
    return is_local(symbol) ? "" : string(object->symbol_names, number(symbol, 0, 4));
}

static void add_symbol(WyHash *hash, const Object *object, Span symbol)
{
    wy_hash_add_text(hash, lasting_name(object, symbol));
    wy_hash_add_text(hash, section_at(object, number(symbol, 6, 2)).name);
    add_span(hash, part(symbol, 4, 2));  /* its binding, type and visibility */
    add_span(hash, part(symbol, 8, 16)); /* its value and size */
}

static char *digest_of_section(const Object *object, const Section *section)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    const uint64_t numbers[] = {section->type, section->flags, section->size, section->alignment};
    wy_hash_add_text(hash, section->name);
    wy_hash_add(hash, numbers, sizeof numbers);
    if (section->type != TYPE_RELOCATIONS) {
        add_span(hash, section->content);
        return wy_hash_hex(hash);
    }
    for (uint64_t at = 0; at < section->content.size; at += RELOCATION_BYTES) {
        add_span(hash, part(section->content, at, 12));     /* its offset and type */
        add_span(hash, part(section->content, at + 16, 8)); /* its addend */
        add_symbol(hash, object, symbol_at(object, number(section->content, at + 12, 4)));
    }
    return wy_hash_hex(hash);
}

static bool reaches_library(const Object *object, Section section)
{
    if (section.type == TYPE_RELOCATIONS)
        section = section_at(object, section.info);
    return (section.flags & FLAG_LOADED) || wy_matches(OTHER_CODE, section.name);
}

static char *digest_of_parts(GPtrArray *parts)
{
    wy_strings_sort(parts);
    g_autofree char *all = wy_strings_join(parts, "");
    return wy_hash_bytes(all, strlen(all));
}

char *wy_object_digest(const void *data, size_t size)
{
    Object object;
    if (!open_object(&object, (Span){data, size}))
        return wy_hash_bytes(size ? data : "", size);

    /* Debug information adds sections and symbols among the others, so no index counts. */
    g_autoptr(GPtrArray) parts = wy_strings_new();
    for (uint64_t i = 0; i < object.headers.size / SECTION_BYTES; i++) {
        Section section = section_at(&object, i);
        if (reaches_library(&object, section))
            g_ptr_array_add(parts, digest_of_section(&object, &section));
    }
    for (uint64_t i = 0; i < object.symbols.size / SYMBOL_BYTES; i++) {
        if (is_local(symbol_at(&object, i)))
            continue;
        g_autoptr(WyHash) hash = wy_hash_new();
        add_symbol(hash, &object, symbol_at(&object, i));
        g_ptr_array_add(parts, wy_hash_hex(hash));
    }
    return digest_of_parts(parts);
}

/* The same, for objects whose functions may be in another order. */

static bool is_sized(Span symbol)
{
    uint64_t kind = number(symbol, 4, 1) & 0xf;
    return kind == KIND_DATA || kind == KIND_FUNCTION;
}

static uint64_t place_of(uint64_t section, uint64_t offset)
{
    return section << 32 | (uint32_t)offset;
}

/* On x86-64: a call, a jump, or an address relative to the instruction. */
static bool takes_offset(guint8 byte)
{
    return byte == 0xe8 || byte == 0xe9 || (byte & 0xc7) == 0x05;
}

/* The assembler fills in a call to a private neighbour, which moves when the order changes. */
static void add_code(WyHash *hash, Span code, uint64_t start, GHashTable *starts, uint64_t section)
{
    for (uint64_t at = 0; at < code.size; at++) {
        uint64_t target = start + at + 4 + (uint64_t)(int32_t)number(code, at, 4);
        uint64_t place = place_of(section, target);
        if (at && takes_offset(code.data[at - 1]) && number(code, at, 4) &&
            g_hash_table_contains(starts, &place))
            at += 3;
        else
            wy_hash_add(hash, code.data + at, 1);
    }
}

static GHashTable *starts_of_symbols(const Object *object)
{
    GHashTable *starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint64_t i = 0; i < object->symbols.size / SYMBOL_BYTES; i++) {
        Span symbol = symbol_at(object, i);
        uint64_t place = place_of(number(symbol, 6, 2), number(symbol, 8, 8));
        if (is_sized(symbol))
            g_hash_table_add(starts, g_memdup2(&place, sizeof place));
    }
    return starts;
}

/* Each relocation's bytes, by the place that it fills in. */
static GHashTable *relocations_of(const Object *object)
{
    GHashTable *relocations = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint64_t i = 0; i < object->headers.size / SECTION_BYTES; i++) {
        Section section = section_at(object, i);
        if (section.type != TYPE_RELOCATIONS || !reaches_library(object, section))
            continue;
        for (uint64_t at = 0; at + RELOCATION_BYTES <= section.content.size;
             at += RELOCATION_BYTES) {
            uint64_t place = place_of(section.info, number(section.content, at, 8));
            g_hash_table_insert(relocations, g_memdup2(&place, sizeof place),
                                (void *)(section.content.data + at));
        }
    }
    return relocations;
}

/* The global symbols that `size` bytes refer to. A local one has only a place, which may move. */
static void add_references(WyHash *hash, const Object *object, GHashTable *relocations,
                           uint64_t start, uint64_t size)
{
    for (uint64_t at = 0; at < size; at++) {
        uint64_t place = start + at;
        Span relocation = {g_hash_table_lookup(relocations, &place), RELOCATION_BYTES};
        Span target = relocation.data ? symbol_at(object, number(relocation, 12, 4)) : (Span){0};
        if (is_local(target))
            continue;
        wy_hash_add(hash, &at, sizeof at);
        wy_hash_add_text(hash, lasting_name(object, target));
        add_span(hash, part(relocation, 8, 4));  /* its type */
        add_span(hash, part(relocation, 16, 8)); /* its addend */
    }
}

static void add_symbols(GPtrArray *parts, const Object *object)
{
    g_autoptr(GHashTable) starts = starts_of_symbols(object);
    g_autoptr(GHashTable) relocations = relocations_of(object);
    for (uint64_t i = 0; i < object->symbols.size / SYMBOL_BYTES; i++) {
        Span symbol = symbol_at(object, i);
        if (is_local(symbol) && !is_sized(symbol))
            continue;
        uint64_t index = number(symbol, 6, 2), start = number(symbol, 8, 8);
        Section section = section_at(object, index);
        Span content = part(section.content, start, number(symbol, 16, 8));
        g_autoptr(WyHash) hash = wy_hash_new();
        wy_hash_add_text(hash, lasting_name(object, symbol));
        add_span(hash, part(symbol, 4, 2));
        add_span(hash, part(symbol, 16, 8));
        if (section.flags & FLAG_CODE)
            add_code(hash, content, start, starts, index);
        else
            add_span(hash, content);
        add_references(hash, object, relocations, place_of(index, start), content.size);
        g_ptr_array_add(parts, wy_hash_hex(hash));
    }
}

char *wy_object_unordered_digest(const void *data, size_t size)
{
    Object object;
    if (!open_object(&object, (Span){data, size}))
        return wy_hash_bytes(size ? data : "", size);
    g_autoptr(GPtrArray) parts = wy_strings_new();
    add_symbols(parts, &object);

    /* Strings and constants have no symbols, and lie in the order of their first use. */
    uint64_t counts[256] = {0};
    for (uint64_t i = 0; i < object.headers.size / SECTION_BYTES; i++) {
        Section section = section_at(&object, i);
        if (wy_matches(OTHER_CODE, section.name))
            g_ptr_array_add(parts, digest_of_section(&object, &section));
        else if (wy_matches("^\\.(ro)?data", section.name))
            for (uint64_t at = 0; at < section.content.size; at++)
                counts[section.content.data[at]]++;
    }
    counts[0] = 0; /* padding */
    g_ptr_array_add(parts, wy_hash_bytes(counts, sizeof counts));
    return digest_of_parts(parts);
}

bool wy_object_may_use_python(const void *data, size_t size)
{
    Object object;
    if (!open_object(&object, (Span){data, size}))
        return true;
    for (uint64_t i = 0; i < object.symbols.size / SYMBOL_BYTES; i++) {
        const char *name = string(object.symbol_names, number(symbol_at(&object, i), 0, 4));
        if (wy_matches(PYTHON_SYMBOL, name))
            return true;
    }
    return false;
}

bool wy_object_file_may_use_python(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return !file || wy_object_may_use_python(g_mapped_file_get_contents(file),
                                             g_mapped_file_get_length(file));
}
