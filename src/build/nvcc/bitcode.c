/*
 * LLVM's bitcode is a stream of bits, with records in nested blocks. Only the module's own records
 * and its types are decoded here, since they hold the names. Its other blocks, with the constants,
 * attributes, metadata and instructions, are hashed byte for byte, whatever they mean.
 */
#include "private.h"

#include <string.h>

#define MAGIC "BC\xC0\xDE"
#define CHAR6 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
#define TOP_WIDTH 2
#define MAX_OPERANDS (1 << 20) /* of one record */

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { MODULE_BLOCK = 8, OFFSETS_BLOCK = 14, TYPES_BLOCK = 17 };
enum { STRINGS_BLOCK = 23, LINKER_SYMBOLS_BLOCK = 25 };
enum { VERSION = 1, VARIABLE = 7, FUNCTION = 8, COMDAT = 12, OFFSETS_PLACE = 13, ALIAS = 14 };
enum { VERSION_WITH_STRINGS = 2, TYPE_NAME = 19 };

typedef enum { AS_LITERAL, AS_FIXED, AS_VBR, AS_ARRAY, AS_CHAR6, AS_BLOB } Encoding;

typedef struct {
    Encoding encoding;
    uint64_t value; /* a literal's, or a width */
} Operand;

/* Once it has failed, every read gives 0. */
typedef struct {
    const uint8_t *data;
    uint64_t at, end; /* in bits */
    bool failed;
} Bits;

typedef struct {
    uint64_t id, width; /* the width of what starts each entry */
    Bits bits;
} Block;

typedef struct {
    GArray *values; /* the code, and then the operands */
    Bits blob;
} Record;

/* Bits. */

static uint64_t fail(Bits *bits)
{
    bits->failed = true;
    return 0;
}

static uint64_t read_fixed(Bits *bits, uint64_t width)
{
    if (bits->failed || width > 64 || width > bits->end - bits->at)
        return fail(bits);
    uint64_t value = 0;
    for (uint64_t i = 0; i < width; i++, bits->at++)
        value |= (uint64_t)(bits->data[bits->at / 8] >> bits->at % 8 & 1) << i;
    return value;
}

/* Pieces whose top bit says that another follows. */
static uint64_t read_vbr(Bits *bits, uint64_t width)
{
    if (width < 2 || width > 32)
        return fail(bits);
    uint64_t value = 0, more = UINT64_C(1) << (width - 1);
    for (uint64_t shift = 0; shift < 64; shift += width - 1) {
        uint64_t piece = read_fixed(bits, width);
        value |= (piece & ~more) << shift;
        if (!(piece & more))
            return value;
    }
    return fail(bits);
}

static void align(Bits *bits)
{
    read_fixed(bits, -bits->at % 32);
}

static Bits read_bytes(Bits *bits, uint64_t size)
{
    if (bits->failed || size > (bits->end - bits->at) / 8) {
        fail(bits);
        return (Bits){bits->data, .failed = true};
    }
    Bits part = {bits->data + bits->at / 8, .end = size * 8};
    bits->at += size * 8;
    return part;
}

/* Blocks and records. */

static Block read_block(Bits *bits)
{
    Block block = {.id = read_vbr(bits, 8)};
    block.width = read_vbr(bits, 4);
    align(bits);
    block.bits = read_bytes(bits, read_fixed(bits, 32) * 4);
    return block;
}

static GArray *read_abbreviation(Bits *bits)
{
    GArray *operands = g_array_new(false, false, sizeof(Operand));
    for (uint64_t left = read_vbr(bits, 5); left && !bits->failed; left--) {
        Operand operand = {AS_LITERAL};
        if (read_fixed(bits, 1))
            operand.value = read_vbr(bits, 8);
        else
            operand.encoding = (Encoding)read_fixed(bits, 3);
        if (operand.encoding == AS_FIXED || operand.encoding == AS_VBR)
            operand.value = read_vbr(bits, 5);
        g_array_append_val(operands, operand);
    }
    return operands;
}

static void read_values(Bits *bits, Operand operand, uint64_t count, Record *record)
{
    if (count > MAX_OPERANDS - record->values->len)
        fail(bits);
    for (; count && !bits->failed; count--) {
        uint64_t value = operand.encoding == AS_LITERAL ? operand.value
                         : operand.encoding == AS_FIXED ? read_fixed(bits, operand.value)
                         : operand.encoding == AS_VBR   ? read_vbr(bits, operand.value)
                         : operand.encoding == AS_CHAR6 ? (uint64_t)CHAR6[read_fixed(bits, 6)]
                                                        : fail(bits);
        g_array_append_val(record->values, value);
    }
}

static void read_abbreviated(Bits *bits, const GArray *abbreviation, Record *record)
{
    for (guint i = 0; i < abbreviation->len && !bits->failed; i++) {
        Operand operand = g_array_index(abbreviation, Operand, i);
        if (operand.encoding == AS_ARRAY && ++i < abbreviation->len) {
            read_values(bits, g_array_index(abbreviation, Operand, i), read_vbr(bits, 6), record);
        } else if (operand.encoding == AS_BLOB) {
            uint64_t size = read_vbr(bits, 6);
            align(bits);
            record->blob = read_bytes(bits, size);
            align(bits);
        } else {
            read_values(bits, operand, 1, record);
        }
    }
}

/* Reads a block's next record or inner block, and returns which. A failure is END_BLOCK. */
static int read_entry(Block *block, GPtrArray *abbreviations, Record *record, Block *inner)
{
    Bits *bits = &block->bits;
    uint64_t kind;
    while ((kind = read_fixed(bits, block->width)) == DEFINE_ABBREVIATION)
        g_ptr_array_add(abbreviations, read_abbreviation(bits));

    g_array_set_size(record->values, 0);
    record->blob = (Bits){0};
    if (kind == ENTER_BLOCK) {
        *inner = read_block(bits);
    } else if (kind == PLAIN_RECORD) {
        read_values(bits, (Operand){AS_VBR, 6}, 1, record);
        read_values(bits, (Operand){AS_VBR, 6}, read_vbr(bits, 6), record);
    } else if (kind >= FIRST_ABBREVIATION && kind - FIRST_ABBREVIATION < abbreviations->len) {
        read_abbreviated(bits, abbreviations->pdata[kind - FIRST_ABBREVIATION], record);
    }
    if (kind >= PLAIN_RECORD && record->values->len == 0)
        fail(bits);
    return bits->failed ? END_BLOCK : (int)MIN(kind, PLAIN_RECORD);
}

static GPtrArray *abbreviations_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

/* The hash. */

#define DEFINED_TYPE UINT64_MAX /* a tag that no other part has */

static void add_part(WyHash *hash, uint64_t tag, const void *data, uint64_t size)
{
    const uint64_t head[] = {tag, size};
    wy_hash_add(hash, head, sizeof head);
    if (size)
        wy_hash_add(hash, data, size);
}

static void add_block(WyHash *hash, const Block *block)
{
    add_part(hash, ENTER_BLOCK, (uint64_t[]){block->id, block->width}, 2 * sizeof(uint64_t));
    add_part(hash, ENTER_BLOCK, block->bits.data, block->bits.end / 8);
}

size_t wy_name_stem(const char *name, size_t length)
{
    size_t stem = length;
    while (stem && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return stem > 1 && stem < length && name[stem - 1] == '$' ? stem - 1 : length;
}

static bool add_name(WyHash *hash, const uint64_t *values, Bits strings, GPtrArray *names)
{
    uint64_t offset = values[1], length = values[2], size = strings.end / 8;
    if (offset > size || length > size - offset)
        return false;
    const char *name = (const char *)strings.data + offset;
    bool may_be_numbered = values[0] == VARIABLE && memchr(name, '$', length);
    if (may_be_numbered)
        g_ptr_array_add(names, g_strndup(name, length));
    add_part(hash, may_be_numbered, name, may_be_numbered ? wy_name_stem(name, length) : length);
    return true;
}

static bool add_record(WyHash *hash, const Record *record, Bits strings, GPtrArray *names)
{
    const uint64_t *values = &g_array_index(record->values, uint64_t, 0);
    uint64_t code = values[0], count = record->values->len, skipped = 1;
    if (code == OFFSETS_PLACE)
        return true;
    if (code == VERSION && (count < 2 || values[1] != VERSION_WITH_STRINGS))
        return false;
    if (code == VARIABLE || code == FUNCTION || code == ALIAS || code == COMDAT) {
        skipped = 3;
        if (count < skipped || !add_name(hash, values, strings, names))
            return false;
    }
    add_part(hash, PLAIN_RECORD + code, values + skipped, (count - skipped) * sizeof *values);
    return !record->blob.data;
}

/*
 * A type counts by its layout, and by its name without digits. Those number the unnamed types, as
 * in `union.__C24`, and give the C++ standard in CCCL's namespace `__cxx17`.
 */
static bool add_types(WyHash *hash, Block types)
{
    g_autoptr(GPtrArray) abbreviations = abbreviations_new();
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    Record record = {values};
    Block inner;
    int kind;
    while ((kind = read_entry(&types, abbreviations, &record, &inner)) == PLAIN_RECORD &&
           !record.blob.data) {
        uint64_t *words = &g_array_index(values, uint64_t, 0), kept = 1;
        for (guint i = 1; i < values->len; i++)
            if (words[0] != TYPE_NAME || words[i] < '0' || words[i] > '9')
                words[kept++] = words[i];
        add_part(hash, DEFINED_TYPE, words, kept * sizeof *words);
    }
    return kind == END_BLOCK && !types.bits.failed;
}

static bool add_inner_block(WyHash *hash, const Block *block)
{
    if (block->id == TYPES_BLOCK)
        return add_types(hash, *block);
    if (block->id != OFFSETS_BLOCK)
        add_block(hash, block);
    return true;
}

static bool add_module(WyHash *hash, Block module, Bits strings, GPtrArray *names)
{
    g_autoptr(GPtrArray) abbreviations = abbreviations_new();
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    Record record = {values};
    Block inner = {0};
    for (int kind; (kind = read_entry(&module, abbreviations, &record, &inner)) != END_BLOCK;)
        if (kind == PLAIN_RECORD ? !add_record(hash, &record, strings, names)
                                 : !add_inner_block(hash, &inner))
            return false;
    return !module.bits.failed;
}

static Bits blob_of(Block block)
{
    g_autoptr(GPtrArray) abbreviations = abbreviations_new();
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    Record record = {values};
    Block inner;
    return read_entry(&block, abbreviations, &record, &inner) == PLAIN_RECORD ? record.blob
                                                                              : (Bits){0};
}

char *wy_bitcode_hash(const void *data, size_t size, GPtrArray *names)
{
    if (size < strlen(MAGIC) || memcmp(data, MAGIC, strlen(MAGIC)) != 0)
        return NULL;
    g_autoptr(WyHash) hash = wy_hash_new();
    Bits bits = {data, strlen(MAGIC) * 8, (uint64_t)size * 8}, strings = {0};
    Block module = {0};
    while (bits.at < bits.end) {
        if (read_fixed(&bits, TOP_WIDTH) != ENTER_BLOCK)
            return NULL;
        Block block = read_block(&bits);
        if (bits.failed || (block.id == MODULE_BLOCK && module.id))
            return NULL;
        if (block.id == MODULE_BLOCK)
            module = block;
        else if (block.id == STRINGS_BLOCK)
            strings = blob_of(block);
        else if (block.id != LINKER_SYMBOLS_BLOCK)
            add_block(hash, &block);
    }
    return module.id && strings.data && add_module(hash, module, strings, names) ? wy_hash_hex(hash)
                                                                                 : NULL;
}
