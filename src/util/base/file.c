#include "wheelyard/util/base/file.h"

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/text.h"

#include <glib/gstdio.h>
#include <utime.h>

#define PIECE_BYTES (256 * WY_KIB)

FILE *wy_file_open(const char *path, const char *mode, GError **error)
{
    /* Windows cannot rename a file that a child has inherited. Other systems ignore the letter. */
    g_autofree char *uninherited = g_strconcat(mode, "N", NULL);
    FILE *file = g_fopen(path, uninherited);
    if (!file)
        wy_error_set_errno(error, "open", path);
    return file;
}

bool wy_file_sink(const void *data, size_t size, void *file, GError **error)
{
    return (fwrite(data, 1, size, file) == size && fflush(file) == 0) ||
           wy_fail_errno(error, "write", "to disk");
}

bool wy_file_stream(const char *path, WySink sink, void *context, GError **error)
{
    bool is_stdin = g_str_equal(path, "-");
    g_autoptr(FILE) opened = is_stdin ? NULL : wy_file_open(path, "rb", error);
    FILE *file = is_stdin ? stdin : opened;
    if (!file)
        return false;

    g_autofree char *piece = g_malloc(PIECE_BYTES);
    for (size_t size; (size = fread(piece, 1, PIECE_BYTES, file)) > 0;)
        if (!sink(piece, size, context, error))
            return false;
    return !ferror(file) || wy_fail_errno(error, "read", path);
}

bool wy_file_copy(const char *from, const char *to, GError **error)
{
    g_autoptr(FILE) copy = wy_file_open(to, "wb", error);
    return copy && wy_file_stream(from, wy_file_sink, copy, error);
}

typedef struct {
    const char *path;
    int64_t limit;
    GString *content;
} Reading;

static bool collect(const void *data, size_t size, void *context, GError **error)
{
    Reading *reading = context;
    if ((int64_t)(reading->content->len + size) > reading->limit) {
        g_autofree char *limit = wy_text_size(reading->limit);
        return wy_fail(error, WY_ERROR_INPUT, "%s is larger than the limit of %s",
                       g_str_equal(reading->path, "-") ? "the input" : reading->path, limit);
    }
    g_string_append_len(reading->content, data, (gssize)size);
    return true;
}

GString *wy_file_read(const char *path, int64_t limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    Reading reading = {path, limit, content};
    return wy_file_stream(path, collect, &reading, error) ? g_steal_pointer(&content) : NULL;
}

GString *wy_file_read_part(const char *path, int64_t offset, int64_t size, GError **error)
{
    g_autoptr(FILE) file = wy_file_open(path, "rb", error);
    if (!file)
        return NULL;

    g_autoptr(GString) part = g_string_sized_new((size_t)size);
    bool placed = fseeko(file, offset, SEEK_SET) == 0;
    g_string_set_size(part, placed ? fread(part->str, 1, (size_t)size, file) : 0);
    if (!placed || ferror(file)) {
        wy_error_set_errno(error, "read", path);
        return NULL;
    }
    return g_steal_pointer(&part);
}

bool wy_file_write(const char *path, const void *data, gssize size, GError **error)
{
    return g_file_set_contents(path, data, size, error);
}

int64_t wy_file_size(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : -1;
}

void wy_file_touch(const char *path)
{
    g_utime(path, NULL);
}

bool wy_file_exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool wy_file_is_folder(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool wy_folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || wy_fail_errno(error, "make the folder", path);
}

GPtrArray *wy_folder_list(const char *path)
{
    GPtrArray *names = wy_strings_new();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        wy_strings_add(names, name);
    wy_strings_sort(names);
    return names;
}
