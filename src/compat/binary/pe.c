/* Windows' PE format, 32-bit and 64-bit, by Microsoft's PE/COFF specification. */
#include "cursor.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

enum { SECTION_BYTES = 40, MAX_SECTIONS = 96, PE32_PLUS = 0x20b, IS_DLL = 0x2000 };
enum { MACHINE_AMD64 = 0x8664, MACHINE_ARM64 = 0xaa64 };
enum { DIRECTORY_EXPORTS = 0, DIRECTORY_IMPORTS = 1, DIRECTORY_DELAY_IMPORTS = 13 };

typedef struct {
    uint32_t address;
    WyCursor data;
} Section;

typedef struct {
    WyBinary *binary;
    WyCursor file, directories;
    bool wide;
    Section sections[MAX_SECTIONS];
    unsigned section_count;
    unsigned symbol_count;
} Pe;

/* The bytes from an address in the loaded image to the end of their section. */
static WyCursor at_address(const Pe *pe, uint64_t address)
{
    for (unsigned i = 0; i < pe->section_count; i++) {
        const Section *section = &pe->sections[i];
        if (address >= section->address && address - section->address < section->data.size)
            return wy_cursor_rest(section->data, address - section->address);
    }
    wy_cursor_expect(pe->file, false, "it points outside its sections");
    return wy_cursor_view(pe->file, 0, 0);
}

static char *string_at(const Pe *pe, uint64_t address)
{
    return wy_cursor_string(at_address(pe, address), 0);
}

/* A directory's address is word 0 of its entry, and its size is word 1. */
static uint32_t directory(const Pe *pe, uint64_t index, uint64_t word)
{
    uint64_t at = index * 8 + word * 4;
    return at < pe->directories.size ? wy_cursor_u32(pe->directories, at) : 0;
}

static bool count_symbol(Pe *pe)
{
    return wy_cursor_expect(pe->file, ++pe->symbol_count <= WY_MAX_SYMBOLS,
                            "it has too many symbols");
}

static void read_import_names(Pe *pe, WyCursor thunks, GPtrArray *names)
{
    unsigned width = pe->wide ? 8 : 4;
    for (uint64_t at = 0; count_symbol(pe); at += width) {
        uint64_t thunk = pe->wide ? wy_cursor_u64(thunks, at) : wy_cursor_u32(thunks, at);
        if (!thunk)
            return;
        if (thunk >> (width * 8 - 1))
            wy_strings_addf(names, "#%u", (unsigned)(thunk & 0xffff));
        else
            g_ptr_array_add(names, string_at(pe, thunk + 2)); /* past the hint */
    }
}

/* The two import tables differ only in where a descriptor keeps things. */
typedef struct {
    unsigned directory, size, name_at, names_at, addresses_at;
    bool delayed;
} ImportTable;

static const ImportTable import_tables[] = {
    {DIRECTORY_IMPORTS, 20, 12, 0, 16, false},
    {DIRECTORY_DELAY_IMPORTS, 32, 4, 16, 16, true},
};

static void read_imports(Pe *pe, const ImportTable *table)
{
    uint32_t address = directory(pe, table->directory, 0);
    if (!address)
        return;
    WyBinary *binary = pe->binary;
    WyCursor entry = at_address(pe, address);
    for (uint32_t name; (name = wy_cursor_u32(entry, table->name_at));
         entry = wy_cursor_rest(entry, table->size)) {
        if (!wy_cursor_expect(entry, binary->import_groups->len < WY_MAX_LIBRARIES,
                              "it has too many libraries"))
            return;
        WyImports *group = wy_imports_new();
        g_ptr_array_add(binary->import_groups, group);
        group->library = string_at(pe, name);
        group->delayed = table->delayed;
        if (!table->delayed)
            wy_strings_add_once(binary->needed, group->library);

        /* Until it is bound, the address table holds the names too. Some linkers write only it. */
        uint32_t names = wy_cursor_u32(entry, table->names_at);
        names = names ? names : wy_cursor_u32(entry, table->addresses_at);
        read_import_names(pe, at_address(pe, names), group->names);
    }
}

/* An export whose address lies inside the export directory is the name of another DLL's. */
static void add_export(Pe *pe, char *name, uint32_t address)
{
    g_ptr_array_add(pe->binary->exports, name);
    if (address - directory(pe, DIRECTORY_EXPORTS, 0) < directory(pe, DIRECTORY_EXPORTS, 1))
        g_hash_table_replace(pe->binary->forwarders, g_strdup(name), string_at(pe, address));
}

static void read_exports(Pe *pe)
{
    if (!directory(pe, DIRECTORY_EXPORTS, 0))
        return;
    WyCursor header = at_address(pe, directory(pe, DIRECTORY_EXPORTS, 0));
    uint32_t first_ordinal = wy_cursor_u32(header, 16);
    uint64_t count = wy_cursor_u32(header, 20), named_count = wy_cursor_u32(header, 24);
    if (!count || !wy_cursor_expect(header, count <= WY_MAX_SYMBOLS, "it has too many symbols"))
        return;

    pe->binary->first_ordinal = first_ordinal;
    pe->binary->ordinal_count = (int64_t)count;
    WyCursor addresses = wy_cursor_view(at_address(pe, wy_cursor_u32(header, 28)), 0, count * 4);
    g_autofree bool *named = g_new0(bool, count);
    for (uint64_t i = 0; i < named_count && count_symbol(pe); i++) {
        uint32_t name = wy_cursor_u32(at_address(pe, wy_cursor_u32(header, 32)), i * 4);
        uint64_t index = wy_cursor_u16(at_address(pe, wy_cursor_u32(header, 36)), i * 2);
        add_export(pe, string_at(pe, name), wy_cursor_u32(addresses, index * 4));
        if (index < count)
            named[index] = true;
    }
    for (uint64_t i = 0; i < count && wy_cursor_ok(header); i++) {
        uint32_t address = wy_cursor_u32(addresses, i * 4);
        if (!named[i] && address)
            add_export(pe, g_strdup_printf("#%u", (unsigned)(first_ordinal + i)), address);
    }
}

static void read_sections(Pe *pe, WyCursor headers, unsigned count, unsigned parts)
{
    if (!wy_cursor_expect(headers, count <= MAX_SECTIONS, "it has too many sections"))
        return;
    WyCursor constants = wy_cursor_view(pe->file, 0, 0);
    for (; pe->section_count < count; pe->section_count++) {
        WyCursor header = wy_cursor_rest(headers, (uint64_t)pe->section_count * SECTION_BYTES);
        Section *section = &pe->sections[pe->section_count];
        section->address = wy_cursor_u32(header, 12);
        section->data =
            wy_cursor_view(pe->file, wy_cursor_u32(header, 20), wy_cursor_u32(header, 16));

        uint64_t name = GUINT64_TO_LE(wy_cursor_u64(header, 0));
        if (parts & WY_BINARY_GPU_CODE && memcmp(&name, ".nv_fatb", sizeof name) == 0)
            wy_fatbin_read(section->data, pe->binary);
        else if (parts & WY_BINARY_ASSERTIONS && memcmp(&name, ".rdata\0", sizeof name) == 0)
            constants = section->data;
    }
    wy_assertions_read(constants, pe->binary->assertions);
}

void wy_pe_read(WyCursor file, unsigned parts, WyBinary *binary)
{
    WyCursor header = wy_cursor_rest(file, wy_cursor_u32(file, 0x3c));
    if (!wy_cursor_expect(file, wy_cursor_u32(header, 0) == 0x4550, "it has no PE header"))
        return;
    unsigned machine = wy_cursor_u16(header, 4);
    binary->format = WY_BINARY_PE;
    binary->program = !(wy_cursor_u16(header, 22) & IS_DLL);
    binary->machine = g_strdup(machine == MACHINE_AMD64   ? "x86_64"
                               : machine == MACHINE_ARM64 ? "aarch64"
                                                          : "other");

    WyCursor optional = wy_cursor_view(header, 24, wy_cursor_u16(header, 20));
    Pe pe = {.binary = binary, .file = file, .wide = wy_cursor_u16(optional, 0) == PE32_PLUS};
    pe.directories = wy_cursor_rest(optional, pe.wide ? 112 : 96);
    read_sections(&pe, wy_cursor_rest(header, 24 + optional.size), wy_cursor_u16(header, 6), parts);
    for (size_t i = 0; i < G_N_ELEMENTS(import_tables); i++)
        read_imports(&pe, &import_tables[i]);
    if (parts & WY_BINARY_SYMBOLS)
        read_exports(&pe);
}
