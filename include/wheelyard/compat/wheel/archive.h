/* A wheel as a zip file. Opening one refuses bombs, duplicate members and escaping paths. */
#pragma once

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/list.h"

typedef struct WyArchive WyArchive;

typedef struct {
    const char *name;
    uint64_t index, size;
    uint32_t crc;
    bool deflated;
} WyMember;

WyArchive *wy_archive_open(const char *path, GError **error);
/*
 * The same for one on a web server, of which only the members that are read get downloaded. Nothing
 * checks the hash of the whole. WY_ERROR_NOT_FOUND means that the server sends no ranges of it.
 */
WyArchive *wy_archive_open_remote(const char *url, GError **error);
void wy_archive_free(WyArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyArchive, wy_archive_free)

/* The files, in the archive's order. Entries for folders are left out. */
const GPtrArray *wy_archive_members(const WyArchive *archive);
/* The name of its one .dist-info folder. */
const char *wy_archive_dist_info(const WyArchive *archive);

/* A member of up to WY_MAX_METADATA_BYTES, whole, with its size and CRC checked. */
GString *wy_archive_read(WyArchive *archive, const char *name, GError **error);
/* The same for a file of the .dist-info folder, such as "METADATA". */
GString *wy_archive_read_info(WyArchive *archive, const char *name, GError **error);

/*
 * Unpacks every member once, in bounded memory. Adds each WyBinary to `binaries`, and maps each
 * member's name in `hashes` to its hash as RECORD spells it.
 */
bool wy_archive_scan(WyArchive *archive, GPtrArray *binaries, GHashTable *hashes, GError **error);
bool wy_archive_scan_member(WyArchive *archive, const WyMember *member, GPtrArray *binaries,
                            GHashTable *hashes, GError **error);

/* Writes a new archive from the members of an open one and from new text. */
typedef struct WyArchiveWriter WyArchiveWriter;

WyArchiveWriter *wy_archive_writer_new(const char *path, GError **error);
/* Without a successful finish, nothing is written. */
void wy_archive_writer_free(WyArchiveWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyArchiveWriter, wy_archive_writer_free)

/* The member's compressed bytes are copied as they are. `from` must stay open until the finish. */
bool wy_archive_writer_copy(WyArchiveWriter *writer, WyArchive *from, const WyMember *member,
                            const char *name, GError **error);
bool wy_archive_writer_add(WyArchiveWriter *writer, const char *name, const char *text,
                           GError **error);
bool wy_archive_writer_finish(WyArchiveWriter *writer, GError **error);
