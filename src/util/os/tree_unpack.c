#include "tree_private.h"

#include "platform.h"

#include <string.h>

typedef struct {
    Archive *reader, *writer;
    const char *root;
    WyTreeTally tally;
    GHashTable *links; /* where links cannot be made: the path of each, to that of its target */
} Unpacker;

static char *place_under(const char *root, const char *name, GError **error)
{
    if (!name || wy_matches(wy_platform_archives.bad_names, name))
        return wy_fail_null(error, WY_ERROR_INPUT, "the archive's member \"%s\" %s",
                            name ? name : "", wy_platform_archives.complaint);
    return wy_path(root, name);
}

static bool is_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (!path[size] || G_IS_DIR_SEPARATOR(path[size]));
}

static void defer_link(Unpacker *unpacker, const char *path, const char *target)
{
    g_autofree char *link = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *original = g_canonicalize_filename(target, folder);
    if (is_within(original, unpacker->root) && !is_within(link, original))
        wy_map_set(unpacker->links, link, original);
}

static bool unpack_entry(Unpacker *unpacker, Entry *entry, GError **error)
{
    Archive *reader = unpacker->reader, *writer = unpacker->writer;
    g_autofree char *path = place_under(unpacker->root, archive_entry_pathname(entry), error);
    if (!path || !wy_tree_count(&unpacker->tally, archive_entry_size(entry), error))
        return false;
    if (archive_entry_hardlink(entry)) {
        g_autofree char *original =
            place_under(unpacker->root, archive_entry_hardlink(entry), error);
        if (!original)
            return false;
        archive_entry_set_hardlink(entry, original);
    } else if (archive_entry_symlink(entry) && !wy_platform_archives.links) {
        defer_link(unpacker, path, archive_entry_symlink(entry));
        return true;
    } else if (archive_entry_filetype(entry) != AE_IFREG &&
               archive_entry_filetype(entry) != AE_IFDIR && !archive_entry_symlink(entry)) {
        return true;
    }
    archive_entry_set_pathname(entry, path);
    archive_entry_set_perm(entry, archive_entry_perm(entry) | 0600);
    if (archive_write_header(writer, entry) < ARCHIVE_WARN)
        return wy_tree_archive_failed(writer, WY_ERROR_INPUT, error);

    const void *block;
    size_t size;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(reader, &block, &size, &offset)) == ARCHIVE_OK)
        if (archive_write_data_block(writer, block, size, offset) < 0)
            return wy_tree_archive_failed(writer, WY_ERROR_FAILED, error);
    return status == ARCHIVE_EOF || wy_tree_archive_failed(reader, WY_ERROR_INPUT, error);
}

/* Where links cannot be made they become copies, unless they lead nowhere or in a circle. */

static bool copy(Unpacker *unpacker, const char *from, const char *to, GError **error)
{
    if (!wy_tree_count(&unpacker->tally, MAX(wy_file_size(from), 0), error))
        return false;
    if (!wy_file_is_folder(from)) {
        g_autofree char *folder = g_path_get_dirname(to);
        return wy_folder_make(folder, error) && wy_file_copy(from, to, error);
    }
    g_autoptr(GPtrArray) names = wy_folder_list(from);
    WY_EACH (const char, name, names) {
        g_autofree char *original = wy_path(from, name), *twin = wy_path(to, name);
        if (!copy(unpacker, original, twin, error))
            return false;
    }
    return wy_folder_make(to, error);
}

/* Whether the target is there, with no link inside it that is still to be copied. */
static bool is_whole(const char *target, const GPtrArray *links)
{
    WY_EACH (const char, link, links)
        if (is_within(link, target))
            return false;
    return wy_file_exists(target);
}

static bool copy_links(Unpacker *unpacker, GError **error)
{
    g_autoptr(GPtrArray) links = wy_map_keys(unpacker->links);
    for (guint before = 0; before != links->len;) {
        before = links->len;
        for (guint i = links->len; i-- > 0;) {
            const char *target = g_hash_table_lookup(unpacker->links, links->pdata[i]);
            if (!is_whole(target, links))
                continue;
            if (!copy(unpacker, target, links->pdata[i], error))
                return false;
            g_ptr_array_remove_index(links, i);
        }
    }

    /* What is left waits only for links that lead nowhere. */
    WY_EACH (const char, link, links) {
        const char *target = g_hash_table_lookup(unpacker->links, link);
        if (wy_file_exists(target) && !copy(unpacker, target, link, error))
            return false;
    }
    return true;
}

/* libarchive refuses to write through any link, even one above the root, so those are resolved. */
static char *real_path(const char *path)
{
    uv_fs_t request;
    char *real = g_canonicalize_filename(
        uv_fs_realpath(NULL, &request, path, NULL) == 0 ? request.ptr : path, NULL);
    uv_fs_req_cleanup(&request);
    return real;
}

bool wy_tree_unpack(const char *archive, const char *root, GError **error)
{
    if (!wy_folder_make(root, error))
        return false;
    g_autofree char *real_root = real_path(root);

    g_autoptr(Archive) reader = archive_read_new();
    archive_read_support_filter_all(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_seekable(reader);
    archive_read_set_options(reader, wy_platform_archives.read_options);
    if (archive_read_open_filename(reader, archive, 64 * WY_KIB) != ARCHIVE_OK)
        return wy_tree_archive_failed(reader, WY_ERROR_INPUT, error);

    g_autoptr(Archive) writer = archive_write_disk_new();
    archive_write_disk_set_options(writer, ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_TIME);
    g_autoptr(GHashTable) links = wy_map_new();
    Unpacker unpacker = {reader, writer, real_root, .links = links};
    Entry *entry;
    int status;
    while ((status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN)
        if (!unpack_entry(&unpacker, entry, error))
            return false;
    if (status != ARCHIVE_EOF)
        return wy_tree_archive_failed(reader, WY_ERROR_INPUT, error);
    archive_write_close(writer);
    return copy_links(&unpacker, error);
}
