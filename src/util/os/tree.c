#include "tree_private.h"

#include "platform.h"

#include <glib/gstdio.h>

#define STAT_BLOCK_BYTES 512

/* The time of every packed file: 2000-01-01. A wheel cannot hold a time before 1980. */
#define FIXED_TIME 946684800
#define MAX_DEPTH 128

/* libuv takes a Windows junction for a link, and removes a file that is marked read-only. */
static void remove_entry(const char *path)
{
    uv_fs_t request;
    bool is_gone = uv_fs_unlink(NULL, &request, path, NULL) == 0;
    uv_fs_req_cleanup(&request);
    if (is_gone || (wy_tree_lstat(path).st_mode & S_IFMT) != S_IFDIR)
        return;

    g_chmod(path, 0700);
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = wy_path(path, name);
        remove_entry(child);
    }
    g_rmdir(path);
}

void wy_tree_remove(const char *path)
{
    g_autofree char *unlimited = wy_platform_long_path(path);
    remove_entry(unlimited);
}

uv_stat_t wy_tree_lstat(const char *path)
{
    uv_fs_t request;
    uv_stat_t status =
        uv_fs_lstat(NULL, &request, path, NULL) == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
    return status;
}

WyTreeSize wy_tree_size(const char *path, GHashTable *seen)
{
    uv_stat_t status = wy_tree_lstat(path);
    int64_t bytes = (int64_t)status.st_blocks * STAT_BLOCK_BYTES;
    if ((status.st_mode & S_IFMT) != S_IFDIR) {
        bool counts = status.st_nlink < 2 ||
                      (seen && g_hash_table_add(seen, g_memdup2(&status.st_ino, sizeof(int64_t))));
        return (WyTreeSize){.files = counts ? bytes : 0};
    }
    WyTreeSize size = {.folders = bytes};
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = wy_path(path, name);
        WyTreeSize inner = wy_tree_size(child, seen);
        size.files += inner.files;
        size.folders += inner.folders;
    }
    return size;
}

WyScratch *wy_scratch_new(GError **error)
{
    return g_dir_make_tmp("wheelyard-XXXXXX", error);
}

void wy_scratch_free(WyScratch *scratch)
{
    wy_tree_remove(scratch);
    g_free(scratch);
}

bool wy_tree_count(WyTreeTally *tally, int64_t bytes, GError **error)
{
    tally->bytes += bytes;
    tally->entries++;
    return (tally->bytes <= WY_MAX_TREE_BYTES && tally->entries <= WY_MAX_TREE_ENTRIES) ||
           wy_fail(error, WY_ERROR_INPUT, "the source is past the limit of %d GiB or %d files",
                   (int)(WY_MAX_TREE_BYTES / WY_GIB), WY_MAX_TREE_ENTRIES);
}

bool wy_tree_archive_failed(Archive *archive, WyErrorCode code, GError **error)
{
    const char *why = archive_error_string(archive);
    return wy_fail(error, code, "%s", why ? why : "the archive is cut short or damaged");
}

/* Packing. */

typedef struct {
    Archive *archive;
    const char *root;
    WyTreeFilter leave_out;
    const void *context;
    WyTreeTally tally;
} Packer;

static bool pack_piece(const void *data, size_t size, void *archive, GError **error)
{
    return archive_write_data(archive, data, size) >= 0 ||
           wy_tree_archive_failed(archive, WY_ERROR_FAILED, error);
}

/* The link's target, if it should be packed as a link: it stays inside, or leads nowhere. */
static char *link_to_pack(const Packer *packer, const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *resolved = g_canonicalize_filename(target, folder);
    g_autofree char *within = g_strconcat(resolved, G_DIR_SEPARATOR_S, NULL);
    g_autofree char *root = g_strconcat(packer->root, G_DIR_SEPARATOR_S, NULL);
    bool inside = !g_path_is_absolute(target) && g_str_has_prefix(within, root);
    return inside || !wy_file_exists(path) ? g_steal_pointer(&target) : NULL;
}

static bool pack_folder(Packer *packer, const char *relative, int depth, GError **error);

static bool pack_entry(Packer *packer, const char *relative, int depth, GError **error)
{
    g_autofree char *path = wy_path(packer->root, relative);
    g_autofree char *link = link_to_pack(packer, path);
    GStatBuf status = {0};
    if (!link && g_stat(path, &status) != 0)
        return wy_fail_errno(error, "read", path);
    bool is_folder = S_ISDIR(status.st_mode), is_file = S_ISREG(status.st_mode);
    if (!link && !is_folder && !is_file)
        return true;

    g_autoptr(Entry) entry = archive_entry_new();
    archive_entry_set_pathname(entry, relative);
    archive_entry_set_mtime(entry, FIXED_TIME, 0);
    archive_entry_set_filetype(entry, link ? AE_IFLNK : is_folder ? AE_IFDIR : AE_IFREG);
    archive_entry_set_perm(entry, is_file && !(status.st_mode & 0100) ? 0644 : 0755);
    archive_entry_set_symlink(entry, link);
    archive_entry_set_size(entry, is_file ? status.st_size : 0);
    if (!wy_tree_count(&packer->tally, archive_entry_size(entry), error))
        return false;
    if (archive_write_header(packer->archive, entry) < ARCHIVE_WARN)
        return wy_tree_archive_failed(packer->archive, WY_ERROR_FAILED, error);

    if (is_folder)
        return pack_folder(packer, relative, depth + 1, error);
    return !is_file || wy_file_stream(path, pack_piece, packer->archive, error);
}

static bool pack_folder(Packer *packer, const char *relative, int depth, GError **error)
{
    g_autofree char *path = wy_path(packer->root, relative);
    if (depth > MAX_DEPTH)
        return wy_fail(error, WY_ERROR_INPUT, "%s is nested too deep; is a link looping?", path);
    if (g_access(path, R_OK) != 0)
        return wy_fail_errno(error, "read", path);

    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = g_build_path("/", relative, name, NULL);
        if (packer->leave_out && packer->leave_out(packer->root, child, packer->context))
            continue;
        if (!pack_entry(packer, child, depth, error))
            return false;
    }
    return true;
}

bool wy_tree_pack(const char *root, const char *archive, WyTreeFilter leave_out,
                  const void *context, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(root, NULL);
    g_autoptr(Archive) writer = archive_write_new();
    archive_write_set_format_gnutar(writer);
    archive_write_set_options(writer, wy_platform_archives.write_options);
    if (archive_write_open_filename(writer, archive) != ARCHIVE_OK)
        return wy_tree_archive_failed(writer, WY_ERROR_FAILED, error);

    Packer packer = {writer, absolute, leave_out, context, {0}};
    return pack_folder(&packer, "", 0, error) &&
           (archive_write_close(writer) == ARCHIVE_OK ||
            wy_tree_archive_failed(writer, WY_ERROR_FAILED, error));
}
