/* 64-bit little-endian ELF, by the System V ABI and GNU's symbol versioning. */
#include "cursor.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

enum { SECTION_BYTES = 64, SYMBOL_BYTES = 24, RELOCATION_BYTES = 24, DYNAMIC_BYTES = 16 };
enum {
    SHT_RELA = 4,
    SHT_DYNAMIC = 6,
    SHT_NOBITS = 8,
    SHT_DYNSYM = 11,
    SHT_GNU_HASH = 0x6ffffff6,
    SHT_VERDEF = 0x6ffffffd,
    SHT_VERNEED = 0x6ffffffe,
    SHT_VERSYM = 0x6fffffff,
};
enum { DT_NEEDED = 1, DT_SONAME = 14, DT_RPATH = 15, DT_DEBUG = 21, DT_RUNPATH = 29 };
enum { SHF_ALLOC = 2 };
enum { ET_EXEC = 2, EM_X86_64 = 62, EM_AARCH64 = 183 };
enum { STB_LOCAL = 0, STB_WEAK = 2, SHN_UNDEF = 0, SHN_ABS = 0xfff1 };
enum { VER_FLG_BASE = 1, VER_FLG_WEAK = 2, VERSYM_INDEX = 0x7fff };

typedef struct {
    WyCursor data;
    WyCursor strings; /* the section that this one links to */
} Table;

typedef struct {
    WyBinary *binary;
    Table dynamic, symbols, needs, definitions;
    WyCursor symbol_versions;
    GArray *relocations; /* WyCursor: each table of them that the loader applies */
    GHashTable *groups;  /* group_key() to the WyImports that the binary owns */
} Elf;

/* How a group of imports is bound. */
enum { WEAK = 1, UNUSED = 2 };

static void *group_key(unsigned version_index, unsigned traits)
{
    return GUINT_TO_POINTER(version_index << 2 | traits);
}

static WyImports *add_group(Elf *elf, unsigned version_index, unsigned traits)
{
    WyImports *group = wy_imports_new();
    group->weak = traits & WEAK;
    group->unused = traits & UNUSED;
    g_ptr_array_add(elf->binary->import_groups, group);
    g_hash_table_insert(elf->groups, group_key(version_index, traits), group);
    return group;
}

static WyImports *group_for(Elf *elf, unsigned version_index, unsigned traits)
{
    const WyImports *need = g_hash_table_lookup(elf->groups, group_key(version_index, 0));
    need = need ? need : g_hash_table_lookup(elf->groups, group_key(version_index, WEAK));
    version_index = need ? version_index : 0;

    WyImports *group = g_hash_table_lookup(elf->groups, group_key(version_index, traits));
    if (!group) {
        group = add_group(elf, version_index, traits);
        group->library = g_strdup(need ? need->library : NULL);
        group->version = g_strdup(need ? need->version : NULL);
    }
    return group;
}

static bool has_room(WyCursor cursor, const GPtrArray *list)
{
    return wy_cursor_expect(cursor, list->len < WY_MAX_LIBRARIES,
                            "it has too many libraries or versions");
}

/* Steps along a chain whose links hold the distance to the next. Ends with an empty cursor. */
static WyCursor follow(WyCursor link, uint64_t next_at)
{
    uint32_t distance = wy_cursor_u32(link, next_at);
    return wy_cursor_rest(link, distance ? distance : link.size);
}

static void read_version_needs(Elf *elf)
{
    WyCursor strings = elf->needs.strings;
    for (WyCursor file = elf->needs.data; file.size; file = follow(file, 12)) {
        WyCursor need = wy_cursor_rest(file, wy_cursor_u32(file, 8));
        for (; need.size && has_room(need, elf->binary->import_groups); need = follow(need, 12)) {
            WyImports *group = add_group(elf, wy_cursor_u16(need, 6) & VERSYM_INDEX,
                                         wy_cursor_u16(need, 4) & VER_FLG_WEAK ? WEAK : 0);
            group->library = wy_cursor_string(strings, wy_cursor_u32(file, 4));
            group->version = wy_cursor_string(strings, wy_cursor_u32(need, 8));
        }
    }
}

static void read_version_definitions(Elf *elf)
{
    GPtrArray *versions = elf->binary->versions;
    WyCursor entry = elf->definitions.data;
    for (; entry.size && has_room(entry, versions); entry = follow(entry, 16)) {
        uint32_t name = wy_cursor_u32(entry, wy_cursor_u32(entry, 12));
        if (!(wy_cursor_u16(entry, 2) & VER_FLG_BASE))
            g_ptr_array_add(versions, wy_cursor_string(elf->definitions.strings, name));
    }
}

/* For each symbol, whether a relocation mentions it. */
static bool *find_used(const Elf *elf, uint64_t count)
{
    bool *used = g_new0(bool, count);
    for (guint i = 0; i < elf->relocations->len; i++) {
        WyCursor table = g_array_index(elf->relocations, WyCursor, i);
        for (uint64_t at = 0; at + RELOCATION_BYTES <= table.size; at += RELOCATION_BYTES) {
            uint32_t symbol = wy_cursor_u32(table, at + 12);
            if (symbol < count)
                used[symbol] = true;
        }
    }
    return used;
}

/* Whether other binaries can see the symbol, be it an import or an export. */
static bool is_public(WyCursor symbol)
{
    bool names_a_version = wy_cursor_u16(symbol, 6) == SHN_ABS && wy_cursor_u64(symbol, 8) == 0;
    return wy_cursor_u8(symbol, 4) >> 4 != STB_LOCAL && !names_a_version;
}

static void read_symbols(Elf *elf)
{
    WyCursor table = elf->symbols.data;
    uint64_t count = table.size / SYMBOL_BYTES;
    if (!wy_cursor_expect(table, count <= WY_MAX_SYMBOLS, "it has too many symbols"))
        return;
    g_autofree bool *used = find_used(elf, count);
    for (uint64_t i = 1; i < count && wy_cursor_ok(table); i++) {
        WyCursor symbol = wy_cursor_view(table, i * SYMBOL_BYTES, SYMBOL_BYTES);
        unsigned binding = wy_cursor_u8(symbol, 4) >> 4, section = wy_cursor_u16(symbol, 6);
        if (!is_public(symbol))
            continue;

        GPtrArray *list = elf->binary->exports;
        if (section == SHN_UNDEF) {
            WyCursor versions = elf->symbol_versions;
            unsigned version = versions.size ? wy_cursor_u16(versions, i * 2) & VERSYM_INDEX : 0;
            unsigned traits = (binding == STB_WEAK ? WEAK : 0) | (used[i] ? 0 : UNUSED);
            list = group_for(elf, version, traits)->names;
        }
        g_ptr_array_add(list, wy_cursor_string(elf->symbols.strings, wy_cursor_u32(symbol, 0)));
    }
}

static void read_dynamic(Elf *elf)
{
    WyBinary *binary = elf->binary;
    WyCursor table = elf->dynamic.data, strings = elf->dynamic.strings;
    g_autofree char *rpath = NULL;
    g_autofree char *runpath = NULL;
    uint64_t tag;
    for (uint64_t at = 0; at < table.size && (tag = wy_cursor_u64(table, at));
         at += DYNAMIC_BYTES) {
        uint64_t value = wy_cursor_u64(table, at + 8);
        if (tag == DT_NEEDED && has_room(table, binary->needed))
            g_ptr_array_add(binary->needed, wy_cursor_string(strings, value));
        else if (tag == DT_SONAME)
            wy_take(&binary->soname, wy_cursor_string(strings, value));
        else if (tag == DT_RPATH || tag == DT_RUNPATH)
            wy_take(tag == DT_RPATH ? &rpath : &runpath, wy_cursor_string(strings, value));
        else if (tag == DT_DEBUG) /* only a program has a place for the debugger's hook */
            binary->program = true;
    }
    if (runpath || rpath) {
        g_autoptr(GPtrArray) folders = wy_strings_split(runpath ? runpath : rpath, ":");
        if (has_room(table, folders))
            wy_strings_extend(binary->rpath, folders);
    }
}

static WyCursor section_header(WyCursor headers, uint64_t index)
{
    return wy_cursor_view(headers, index * SECTION_BYTES, SECTION_BYTES);
}

static WyCursor section_data(WyCursor file, WyCursor header)
{
    return wy_cursor_view(file, wy_cursor_u64(header, 24), wy_cursor_u64(header, 32));
}

static WyCursor section_headers(WyCursor file)
{
    uint64_t count = wy_cursor_u16(file, 60);
    wy_cursor_expect(file, count > 0, "its section headers were stripped");
    return wy_cursor_view(file, wy_cursor_u64(file, 40), count * SECTION_BYTES);
}

static WyCursor linked_header(WyCursor headers, WyCursor header)
{
    return section_header(headers, wy_cursor_u32(header, 40));
}

static void read_sections(Elf *elf, WyCursor file, unsigned parts)
{
    WyCursor headers = section_headers(file);
    WyCursor names = section_data(file, section_header(headers, wy_cursor_u16(file, 62)));
    WyCursor fatbin = wy_cursor_view(file, 0, 0), constants = fatbin;
    uint64_t relocation_bytes = 0;

    for (uint64_t i = 0; i < headers.size / SECTION_BYTES && wy_cursor_ok(file); i++) {
        WyCursor header = section_header(headers, i);
        uint32_t type = wy_cursor_u32(header, 4);
        g_autofree char *name = wy_cursor_string(names, wy_cursor_u32(header, 0));
        Table *table = type == SHT_DYNAMIC   ? &elf->dynamic
                       : type == SHT_DYNSYM  ? &elf->symbols
                       : type == SHT_VERNEED ? &elf->needs
                       : type == SHT_VERDEF  ? &elf->definitions
                                             : NULL;
        if (table) {
            table->data = section_data(file, header);
            table->strings = section_data(file, linked_header(headers, header));
        } else if (type == SHT_VERSYM) {
            elf->symbol_versions = section_data(file, header);
        } else if (type == SHT_RELA && wy_cursor_u64(header, 8) & SHF_ALLOC) {
            WyCursor relocations = section_data(file, header);
            g_array_append_val(elf->relocations, relocations);
            relocation_bytes += relocations.size;
            wy_cursor_expect(file, relocation_bytes <= file.size, "its sections overlap");
        } else if (type != SHT_NOBITS && g_str_equal(name, ".nv_fatbin")) {
            fatbin = section_data(file, header);
        } else if (type != SHT_NOBITS && g_str_equal(name, ".rodata")) {
            constants = section_data(file, header);
        }
    }
    if (parts & WY_BINARY_ASSERTIONS)
        wy_assertions_read(constants, elf->binary->assertions);
    if (parts & WY_BINARY_GPU_CODE)
        wy_fatbin_read(fatbin, elf->binary);
}

void wy_elf_read(WyCursor file, unsigned parts, WyBinary *binary)
{
    if (!wy_cursor_expect(file, wy_cursor_u16(file, 4) == 0x0102, "it is not 64-bit little-endian"))
        return;
    unsigned machine = wy_cursor_u16(file, 18);
    binary->format = WY_BINARY_ELF;
    binary->program = wy_cursor_u16(file, 16) == ET_EXEC;
    binary->machine = g_strdup(machine == EM_X86_64    ? "x86_64"
                               : machine == EM_AARCH64 ? "aarch64"
                                                       : "other");

    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) relocations = g_array_new(false, false, sizeof(WyCursor));
    WyCursor none = wy_cursor_view(file, 0, 0);
    Table empty = {none, none};
    Elf elf = {binary, empty, empty, empty, empty, none, relocations, groups};
    read_sections(&elf, file, parts);
    read_dynamic(&elf);
    read_version_needs(&elf);
    read_version_definitions(&elf);
    if (parts & WY_BINARY_SYMBOLS)
        read_symbols(&elf);
}

bool wy_elf_find_hash(WyCursor file, WyElfHash *hash)
{
    if (!wy_cursor_has(file, 0, "\177ELF\2\1", 6))
        return false;
    WyCursor headers = section_headers(file);
    for (uint64_t i = 0; i < headers.size / SECTION_BYTES; i++) {
        WyCursor header = section_header(headers, i);
        if (wy_cursor_u32(header, 4) != SHT_GNU_HASH)
            continue;
        WyCursor symbols = linked_header(headers, header);
        *hash = (WyElfHash){section_data(file, header), section_data(file, symbols),
                            section_data(file, linked_header(headers, symbols))};
        return wy_cursor_u32(hash->table, 0) > 0 && wy_cursor_ok(file);
    }
    return false;
}

static bool is_export_named(const WyElfHash *hash, uint64_t index, const char *name)
{
    WyCursor symbol = wy_cursor_view(hash->symbols, index * SYMBOL_BYTES, SYMBOL_BYTES);
    return wy_cursor_u16(symbol, 6) != SHN_UNDEF && is_public(symbol) &&
           wy_cursor_has(hash->strings, wy_cursor_u32(symbol, 0), name, strlen(name) + 1);
}

/* After a header and a Bloom filter come the buckets, then each symbol's hash and an end bit. */
bool wy_elf_hash_has(const WyElfHash *hash, const char *symbol)
{
    uint32_t code = 5381;
    for (const char *at = symbol; *at; at++)
        code = code * 33 + (uint8_t)*at;
    WyCursor table = hash->table;
    uint64_t bucket_count = wy_cursor_u32(table, 0), first = wy_cursor_u32(table, 4);
    if (bucket_count == 0)
        return false;
    WyCursor buckets = wy_cursor_rest(table, 16 + 8 * (uint64_t)wy_cursor_u32(table, 8));
    WyCursor chains = wy_cursor_rest(buckets, 4 * bucket_count);

    uint64_t index = wy_cursor_u32(buckets, 4 * (code % bucket_count));
    for (; index > 0 && index >= first && wy_cursor_ok(table); index++) {
        uint32_t link = wy_cursor_u32(chains, 4 * (index - first));
        if ((link | 1) == (code | 1) && is_export_named(hash, index, symbol))
            return true;
        if (link & 1)
            break;
    }
    return false;
}
