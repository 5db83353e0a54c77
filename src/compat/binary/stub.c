#include "wheelyard/compat/binary/stub.h"

#include <string.h>

typedef struct {
    size_t offset, width;
    uint64_t value;
} Field;

static void put(GString *bytes, Field field)
{
    for (size_t i = 0; i < field.width; i++)
        bytes->str[field.offset + i] = (char)(field.value >> (8 * i));
}

static void pad(GString *bytes, size_t size)
{
    while (bytes->len < size)
        g_string_append_c(bytes, '\0');
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* PE. One section holds everything: the export directory, its tables, the names and the code. */

enum { FILE_ALIGNMENT = 0x200, PAGE = 0x1000, EXPORT_DIRECTORY_BYTES = 40 };
enum { PE_HEADER = 0x40, OPTIONAL = PE_HEADER + 24, OPTIONAL_BYTES = 240 };
enum { SECTION = OPTIONAL + OPTIONAL_BYTES };

/* Returns its address in the loaded image. */
static size_t append_name(GString *section, const char *name)
{
    size_t address = PAGE + section->len;
    g_string_append_len(section, name, (gssize)strlen(name) + 1);
    return address;
}

/* The code follows them, because an address inside the exports would be read as a forwarder. */
static GString *exports_of(const char *name, const GPtrArray *sorted)
{
    size_t count = sorted->len, addresses = EXPORT_DIRECTORY_BYTES;
    size_t names = addresses + 4 * count, ordinals = names + 4 * count;
    GString *section = g_string_new(NULL);
    pad(section, ordinals + 2 * count);
    const Field directory[] = {
        {12, 4, append_name(section, name)},
        {16, 4, 1},
        {20, 4, count},
        {24, 4, count},
        {28, 4, PAGE + addresses},
        {32, 4, PAGE + names},
        {36, 4, PAGE + ordinals},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(directory); i++)
        put(section, directory[i]);
    for (size_t i = 0; i < count; i++) {
        put(section, (Field){names + 4 * i, 4, append_name(section, sorted->pdata[i])});
        put(section, (Field){ordinals + 2 * i, 2, i});
    }
    for (size_t i = 0; i < count; i++)
        put(section, (Field){addresses + 4 * i, 4, PAGE + section->len});
    return section;
}

static GString *headers_for(size_t exports_size, size_t section_size)
{
    const Field fields[] = {
        {0, 2, 0x5a4d}, /* "MZ" */
        {0x3c, 4, PE_HEADER},
        {PE_HEADER, 4, 0x4550},     /* "PE" */
        {PE_HEADER + 4, 2, 0x8664}, /* x64 */
        {PE_HEADER + 6, 2, 1},      /* sections */
        {PE_HEADER + 20, 2, OPTIONAL_BYTES},
        {PE_HEADER + 22, 2, 0x2022},     /* a DLL, executable, aware of large addresses */
        {OPTIONAL, 2, 0x20b},            /* PE32+ */
        {OPTIONAL + 24, 8, 0x180000000}, /* the base that it prefers */
        {OPTIONAL + 32, 4, PAGE},
        {OPTIONAL + 36, 4, FILE_ALIGNMENT},
        {OPTIONAL + 40, 2, 6}, /* the oldest Windows */
        {OPTIONAL + 48, 2, 6}, /* and subsystem */
        {OPTIONAL + 56, 4, PAGE + round_up(section_size, PAGE)},
        {OPTIONAL + 60, 4, FILE_ALIGNMENT}, /* the size of these headers */
        {OPTIONAL + 68, 2, 3},              /* for the console */
        {OPTIONAL + 70, 2, 0x160},          /* may be loaded anywhere; its data is no code */
        {OPTIONAL + 108, 4, 16},            /* directories, of which the exports are the first */
        {OPTIONAL + 112, 4, PAGE},
        {OPTIONAL + 116, 4, exports_size},
        {SECTION, 8, 0x747865742e}, /* ".text" */
        {SECTION + 8, 4, section_size},
        {SECTION + 12, 4, PAGE},
        {SECTION + 16, 4, section_size},
        {SECTION + 20, 4, FILE_ALIGNMENT},
        {SECTION + 36, 4, 0x60000020}, /* code, to read and execute */
    };
    GString *headers = g_string_new(NULL);
    pad(headers, FILE_ALIGNMENT);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        put(headers, fields[i]);
    return headers;
}

GString *wy_stub_dll(const char *name, const GPtrArray *procedures, uint32_t result)
{
    enum { MOV_EAX = 0xb8, RET = 0xc3, CODE_BYTES = 6 };
    g_autoptr(GPtrArray) sorted = wy_strings_new();
    wy_strings_extend(sorted, procedures);
    wy_strings_sort(sorted); /* the loader bisects them */

    g_autoptr(GString) section = exports_of(name, sorted);
    size_t code = section->len;
    pad(section, round_up(code + CODE_BYTES, FILE_ALIGNMENT));
    put(section, (Field){code, CODE_BYTES, MOV_EAX | (uint64_t)result << 8 | (uint64_t)RET << 40});
    return g_string_append_len(headers_for(code, section->len), section->str, (gssize)section->len);
}

/*
 * ELF. The file is mapped twice: as code, and writable, for the loader to edit its dynamic table.
 */

enum { ELF_HEADER_BYTES = 64, SEGMENT_BYTES = 56, SECTION_BYTES = 64, SYMBOL_BYTES = 24 };
enum { SEGMENTS = 4, DYNAMIC_BYTES = 7 * 16, ELF_CODE_BYTES = 8, LARGEST_PAGE = 0x10000 };
enum { TEXT = 1, DYNSYM, DYNSTR, DYNAMIC, SECTIONS }; /* the linker goes by these */

/* Offsets in the file. */
typedef struct {
    size_t code, dynamic, symbols, hash, strings, end;
    size_t writable; /* the address of the second mapping */
} Layout;

/* Appends a number for each digit of `widths`, which gives its size in bytes. */
static void append(GString *bytes, const char *widths, const uint64_t *values)
{
    for (size_t i = 0; widths[i]; i++) {
        Field field = {bytes->len, widths[i] - '0', values[i]};
        pad(bytes, field.offset + field.width);
        put(bytes, field);
    }
}
#define APPEND(bytes, widths, ...) append(bytes, widths, (const uint64_t[]){__VA_ARGS__})

static void append_elf_headers(GString *bytes, const Layout *at, bool arm)
{
    enum { ET_DYN = 3, EM_X86_64 = 62, EM_AARCH64 = 183 };
    enum { PT_LOAD = 1, PT_DYNAMIC = 2, PT_GNU_STACK = 0x6474e551, RX = 5, RW = 6 };
    enum { PROGBITS = 1, STRTAB = 3, SHT_DYNAMIC = 6, SHT_DYNSYM = 11, A = 2, WA = 3, AX = 6 };
    const char *segment = "44888888", *section = "4488884488";
    size_t dynamic = at->writable + at->dynamic;

    APPEND(bytes, "41118", 0x464c457f, 2, 1, 1, 0); /* "\177ELF", 64-bit, little-endian */
    APPEND(bytes, "12248884", 0, ET_DYN, arm ? EM_AARCH64 : EM_X86_64, 1, 0, ELF_HEADER_BYTES,
           ELF_HEADER_BYTES + SEGMENTS * SEGMENT_BYTES, 0);
    APPEND(bytes, "222222", ELF_HEADER_BYTES, SEGMENT_BYTES, SEGMENTS, SECTION_BYTES, SECTIONS,
           DYNSTR);

    APPEND(bytes, segment, PT_LOAD, RX, 0, 0, 0, at->end, at->end, LARGEST_PAGE);
    APPEND(bytes, segment, PT_LOAD, RW, 0, at->writable, 0, at->symbols, at->symbols, LARGEST_PAGE);
    APPEND(bytes, segment, PT_DYNAMIC, RW, at->dynamic, dynamic, 0, DYNAMIC_BYTES, DYNAMIC_BYTES,
           8);
    APPEND(bytes, segment, PT_GNU_STACK, RW, 0, 0, 0, 0, 0, 0);

    pad(bytes, bytes->len + SECTION_BYTES);
    APPEND(bytes, section, 1, PROGBITS, AX, at->code, at->code, ELF_CODE_BYTES, 0, 0, 8, 0);
    APPEND(bytes, section, 7, SHT_DYNSYM, A, at->symbols, at->symbols, at->hash - at->symbols,
           DYNSTR, 1, 8, SYMBOL_BYTES);
    APPEND(bytes, section, 15, STRTAB, A, at->strings, at->strings, at->end - at->strings, 0, 0, 1,
           0);
    APPEND(bytes, section, 23, SHT_DYNAMIC, WA, dynamic, at->dynamic, DYNAMIC_BYTES, DYNSTR, 0, 8,
           16);
}

static void append_dynamic(GString *bytes, const Layout *at, size_t soname)
{
    enum { DT_HASH = 4, DT_STRTAB, DT_SYMTAB, DT_STRSZ = 10, DT_SYMENT, DT_SONAME = 14 };
    APPEND(bytes, "888888", DT_SONAME, soname, DT_HASH, at->hash, DT_SYMTAB, at->symbols);
    APPEND(bytes, "8888", DT_STRTAB, at->strings, DT_STRSZ, at->end - at->strings);
    APPEND(bytes, "8888", DT_SYMENT, SYMBOL_BYTES, 0, 0);
}

GString *wy_stub_elf(const char *name, const GPtrArray *functions, uint16_t result, bool arm)
{
    enum { GLOBAL_FUNCTION = 0x12 };
    static const char section_names[] = "\0.text\0.dynsym\0.dynstr\0.dynamic";
    g_autoptr(GString) strings = g_string_new_len(section_names, sizeof section_names);
    g_autoptr(GString) symbols = g_string_new(NULL);
    g_autoptr(GString) hash = g_string_new(NULL);
    Layout at = {.code = ELF_HEADER_BYTES + SEGMENTS * SEGMENT_BYTES + SECTIONS * SECTION_BYTES};
    g_string_append_len(strings, name, (gssize)strlen(name) + 1);
    pad(symbols, SYMBOL_BYTES);
    /* One bucket, whose chain runs from the last symbol to the first. */
    APPEND(hash, "4444", 1, functions->len + 1, functions->len, 0);
    WY_EACH (const char, function, functions) {
        APPEND(symbols, "411288", strings->len, GLOBAL_FUNCTION, 0, TEXT, at.code, ELF_CODE_BYTES);
        APPEND(hash, "4", function_index);
        g_string_append_len(strings, function, (gssize)strlen(function) + 1);
    }
    at.dynamic = at.code + ELF_CODE_BYTES;
    at.symbols = at.dynamic + DYNAMIC_BYTES;
    at.hash = at.symbols + symbols->len;
    at.strings = at.hash + hash->len;
    at.end = at.strings + strings->len;
    at.writable = round_up(at.end, LARGEST_PAGE);

    GString *bytes = g_string_new(NULL);
    append_elf_headers(bytes, &at, arm);
    if (arm)
        APPEND(bytes, "44", 0x52800000 | result << 5, 0xd65f03c0); /* mov w0, result; ret */
    else
        APPEND(bytes, "1412", 0xb8, result, 0xc3, 0); /* mov eax, result; ret */
    append_dynamic(bytes, &at, sizeof section_names);
    g_string_append_len(bytes, symbols->str, (gssize)symbols->len);
    g_string_append_len(bytes, hash->str, (gssize)hash->len);
    return g_string_append_len(bytes, strings->str, (gssize)strings->len);
}
