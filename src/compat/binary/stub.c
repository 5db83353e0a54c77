/* One section holds everything: the export directory, its three tables, the names and the code. */
#include "wheelyard/compat/binary/stub.h"

#include <string.h>

enum { FILE_ALIGNMENT = 0x200, PAGE = 0x1000, EXPORT_DIRECTORY_BYTES = 40 };
enum { PE_HEADER = 0x40, OPTIONAL = PE_HEADER + 24, OPTIONAL_BYTES = 240 };
enum { SECTION = OPTIONAL + OPTIONAL_BYTES };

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
