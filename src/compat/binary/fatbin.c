/*
 * The section in which nvcc keeps GPU code: containers, one for each source file, each holding an
 * entry for each architecture. NVIDIA does not publish the layout; the tests compare with
 * cuobjdump. An entry's header is never compressed and says all we need, so no payload is read.
 */
#include "cursor.h"

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"

#define CONTAINER_MAGIC 0xba55ed50
#define CONTAINER_HEADER_BYTES 16
#define ENTRY_HEADER_BYTES 48
#define ALIGNMENT 8
#define MAX_KINDS_OF_FILE 32

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { ONE_CHIP = 1 << 20, ONE_FAMILY = 1 << 21 };

static void read_entry(WyCursor header, WyGpuCode *code)
{
    unsigned kind = wy_cursor_u16(header, 0), arch = wy_cursor_u32(header, 28);
    uint64_t flags = wy_cursor_u64(header, 40);
    if (kind != KIND_PTX && kind != KIND_CUBIN)
        return;

    const char *suffix = flags & ONE_CHIP ? "a" : flags & ONE_FAMILY ? "f" : "";
    g_autofree char *name = g_strdup_printf("%u.%u%s", arch / 10, arch % 10, suffix);
    GPtrArray *archs = kind == KIND_PTX ? code->ptx : code->cubin;
    wy_strings_add_once(archs, name);
    wy_cursor_expect(header, archs->len <= WY_MAX_GPU_ARCHS, "it has too many GPU targets");

    if (kind == KIND_PTX) {
        g_autofree char *version =
            g_strdup_printf("%u.%u", wy_cursor_u16(header, 26), wy_cursor_u16(header, 24));
        wy_version_raise(&code->ptx_version, version);
    }
}

static void read_container(WyCursor entries, WyGpuCode *code)
{
    while (entries.size > 0) {
        WyCursor header = wy_cursor_view(entries, 0, wy_cursor_u32(entries, 4));
        if (!wy_cursor_expect(header, header.size >= ENTRY_HEADER_BYTES, "its GPU code is damaged"))
            return;
        read_entry(header, code);
        entries = wy_cursor_rest(wy_cursor_rest(entries, header.size), wy_cursor_u64(header, 8));
    }
}

/* Adds a container's code to `kinds`, by its description. */
static void note_kind(WyCursor entries, GHashTable *kinds)
{
    g_autoptr(WyGpuCode) found = wy_gpu_code_new(), sorted = wy_gpu_code_new();
    read_container(entries, found);
    wy_gpu_code_merge(sorted, found);
    if (wy_gpu_code_is_empty(sorted) || g_hash_table_size(kinds) == MAX_KINDS_OF_FILE)
        return;
    char *description = wy_gpu_code_describe(sorted);
    g_hash_table_replace(kinds, description, g_steal_pointer(&sorted));
}

void wy_fatbin_read(WyCursor section, WyBinary *binary)
{
    g_autoptr(WyGpuCode) found = wy_gpu_code_new();
    g_autoptr(GHashTable) kinds =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)wy_gpu_code_free);
    while (section.size >= CONTAINER_HEADER_BYTES && wy_cursor_ok(section)) {
        uint64_t length = ALIGNMENT; /* the linker pads between containers */
        if (wy_cursor_u32(section, 0) == CONTAINER_MAGIC) {
            uint64_t header = MAX(wy_cursor_u16(section, 6), CONTAINER_HEADER_BYTES);
            WyCursor entries = wy_cursor_view(section, header, wy_cursor_u64(section, 8));
            read_container(entries, found);
            note_kind(entries, kinds);
            length = header + entries.size;
        }
        section = wy_cursor_rest(section, length);
    }
    wy_gpu_code_merge(&binary->gpu_code, found);

    g_autofree char *whole = wy_gpu_code_describe(&binary->gpu_code);
    g_autoptr(GPtrArray) descriptions = wy_map_keys(kinds);
    WY_EACH (const char, description, descriptions)
        if (!g_str_equal(description, whole))
            g_ptr_array_add(
                binary->narrower_gpu_code,
                wy_record_copy(&wy_gpu_code_type, g_hash_table_lookup(kinds, description)));
}
