#include "archive_private.h"

#include <string.h>

/* 2000-01-02 as a zip file spells it, so that a stamp gives the same bytes in any time zone. */
#define FIXED_DATE ((2000 - 1980) << 9 | 1 << 5 | 2)
#define PLAIN_FILE (0100644U << 16)

struct WyArchiveWriter {
    zip_t *zip;
    GPtrArray *texts; /* libzip reads them only at the finish */
};

static bool failed(WyArchiveWriter *writer, GError **error)
{
    return wy_fail(error, WY_ERROR_FAILED, "cannot write the wheel: %s", zip_strerror(writer->zip));
}

WyArchiveWriter *wy_archive_writer_new(const char *path, GError **error)
{
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!zip)
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot write %s", path);
    WyArchiveWriter *writer = g_new(WyArchiveWriter, 1);
    *writer = (WyArchiveWriter){zip, wy_strings_new()};
    return writer;
}

void wy_archive_writer_free(WyArchiveWriter *writer)
{
    g_clear_pointer(&writer->zip, zip_discard);
    g_ptr_array_unref(writer->texts);
    g_free(writer);
}

static zip_int64_t add_source(WyArchiveWriter *writer, const char *name, zip_source_t *source)
{
    zip_int64_t index = source ? zip_file_add(writer->zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        return -1;
    }
    return zip_file_set_dostime(writer->zip, (zip_uint64_t)index, 0, FIXED_DATE, 0) == 0 ? index
                                                                                         : -1;
}

bool wy_archive_writer_copy(WyArchiveWriter *writer, WyArchive *from, const WyMember *member,
                            const char *name, GError **error)
{
    zip_int64_t index =
        add_source(writer, name, zip_source_zip(writer->zip, from->zip, member->index, 0, 0, -1));
    zip_uint8_t system;
    zip_uint32_t mode;
    bool added =
        index >= 0 &&
        zip_file_get_external_attributes(from->zip, member->index, 0, &system, &mode) == 0 &&
        zip_file_set_external_attributes(writer->zip, (zip_uint64_t)index, 0, system, mode) == 0;
    /* Left to itself, libzip would deflate what was stored. */
    if (added && !member->deflated)
        added = zip_set_file_compression(writer->zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
    return added || failed(writer, error);
}

bool wy_archive_writer_add(WyArchiveWriter *writer, const char *name, const char *text,
                           GError **error)
{
    char *copy = g_strdup(text);
    g_ptr_array_add(writer->texts, copy);
    zip_int64_t index =
        add_source(writer, name, zip_source_buffer(writer->zip, copy, strlen(copy), 0));
    return (index >= 0 && zip_file_set_external_attributes(writer->zip, (zip_uint64_t)index, 0,
                                                           ZIP_OPSYS_UNIX, PLAIN_FILE) == 0) ||
           failed(writer, error);
}

bool wy_archive_writer_finish(WyArchiveWriter *writer, GError **error)
{
    if (zip_close(writer->zip) != 0)
        return failed(writer, error);
    writer->zip = NULL;
    return true;
}
