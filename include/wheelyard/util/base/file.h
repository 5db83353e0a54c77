/* Whole files and plain folders, with errors that name the path. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <stdint.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

#define wy_path(...) g_build_filename(__VA_ARGS__, NULL)

/* Takes the next piece of a stream. Returning false, with an error, ends the stream. */
typedef bool (*WySink)(const void *data, size_t size, void *context, GError **error);

FILE *wy_file_open(const char *path, const char *mode, GError **error);

/* A sink that appends to the FILE given as its context. */
bool wy_file_sink(const void *data, size_t size, void *file, GError **error);

/* Feeds a file to a sink. The path "-" is standard input, here and in wy_file_read(). */
bool wy_file_stream(const char *path, WySink sink, void *context, GError **error);

/* Only the bytes, and neither synced nor in one step: wy_file_commit() adds those. */
bool wy_file_copy(const char *from, const char *to, GError **error);

/* A whole file, refused once it is past `limit` bytes. */
GString *wy_file_read(const char *path, int64_t limit, GError **error);

/* Up to `size` bytes from `offset` on; fewer at the end of the file. */
GString *wy_file_read_part(const char *path, int64_t offset, int64_t size, GError **error);

/* Replaces a file in one step. A negative size means a C string. */
bool wy_file_write(const char *path, const void *data, gssize size, GError **error);
/* Notes a use of a file or folder in a cache, which evicts by the time of the last change. */
void wy_file_touch(const char *path);

/* The size in bytes, or -1 if there is no such file. */
int64_t wy_file_size(const char *path);
bool wy_file_exists(const char *path);
bool wy_file_is_folder(const char *path);

/* Makes a folder and its parents. */
bool wy_folder_make(const char *path, GError **error);

/* The sorted names in a folder; none if it cannot be read. */
GPtrArray *wy_folder_list(const char *path);
