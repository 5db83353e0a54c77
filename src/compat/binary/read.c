/* Recognises a binary, and hands it to the reader of its format. */
#include "cursor.h"

#include <string.h>

#define ALL_PARTS (WY_BINARY_SYMBOLS | WY_BINARY_GPU_CODE | WY_BINARY_ASSERTIONS)

bool wy_binary_is_library_name(const char *path)
{
    return wy_matches("(?i)\\.(so(\\.\\d+)*|pyd|dll)$", path);
}

bool wy_binary_recognise(const char *path, const void *start, size_t size)
{
    enum { TYPE = 16, MACHINE = 18, EXECUTABLE = 2, SHARED = 3, CUDA = 190, AMD_GPU = 224 };
    const uint8_t *bytes = start;
    if (size >= 2 && memcmp(bytes, "MZ", 2) == 0)
        return wy_binary_is_library_name(path);
    if (size < 4 || memcmp(bytes, "\177ELF", 4) != 0)
        return false;
    if (size < WY_BINARY_MAGIC_BYTES)
        return wy_binary_is_library_name(path);
    return memcmp(bytes + 4, "\2\1", 2) == 0 &&
           (bytes[TYPE] == EXECUTABLE || bytes[TYPE] == SHARED) && bytes[MACHINE] != CUDA &&
           bytes[MACHINE] != AMD_GPU;
}

static WyBinary *read_parts(FILE *file, const char *path, unsigned parts, GError **error)
{
    g_autoptr(WySource) source = wy_source_new(file);
    WyCursor whole = wy_cursor_whole(source);
    g_autoptr(WyBinary) binary = wy_binary_new();
    binary->path = g_strdup(path);

    uint32_t magic = wy_cursor_u32(whole, 0);
    if (magic == 0x464c457f)
        wy_elf_read(whole, parts, binary);
    else if (wy_cursor_expect(whole, (magic & 0xffff) == 0x5a4d, "it is neither ELF nor PE"))
        wy_pe_read(whole, parts, binary);
    if (!wy_cursor_ok(whole))
        return wy_fail_null(error, WY_ERROR_INPUT, "cannot read the binary %s: %s", path,
                            wy_source_problem(source));

    wy_strings_sort(binary->exports);
    WY_EACH (WyImports, group, binary->import_groups)
        wy_strings_sort(group->names);
    return g_steal_pointer(&binary);
}

WyBinary *wy_binary_read(FILE *file, const char *path, GError **error)
{
    return read_parts(file, path, ALL_PARTS, error);
}

WyBinary *wy_binary_load_parts(const char *file, const char *path, unsigned parts, GError **error)
{
    g_autoptr(FILE) opened = wy_file_open(file, "rb", error);
    return opened ? read_parts(opened, path, parts, error) : NULL;
}

WyBinary *wy_binary_load(const char *file, const char *path, GError **error)
{
    return wy_binary_load_parts(file, path, ALL_PARTS, error);
}
