#include "archive_private.h"

#include "sink_thread.h"
#include "wheelyard/compat/binary/binary.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"

#include <glib/gstdio.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

#define PIECE_BYTES (256 * WY_KIB)
#define TWO_THREADS_BYTES (4 * WY_MIB)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

G_GNUC_PRINTF(3, 4)
static bool refuse(const WyArchive *archive, GError **error, const char *format, ...)
{
    if (archive->failure)
        return wy_fail(error, WY_ERROR_FAILED, "%s: %s", archive->label, archive->failure->message);
    va_list args;
    va_start(args, format);
    g_autofree char *why = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = wy_text_one_line(why);
    return wy_fail(error, WY_ERROR_INPUT, "%s is not a sound wheel: %s", archive->label, line);
}

static bool add_member(WyArchive *archive, const zip_stat_t *entry, GError **error)
{
    const char *name = entry->name;
    if (wy_matches("^$|^/|^[A-Za-z]:|\\\\|(^|/)\\.\\.(/|$)", name))
        return refuse(archive, error, "the member \"%s\" would land outside its folder", name);
    if (wy_matches("[\\x01-\\x1f]", name))
        return refuse(archive, error, "the member \"%s\" has a control code in its name", name);
    if (g_str_has_suffix(name, "/"))
        return true;
    /* With one spelling for each path, a duplicate cannot hide behind another. */
    if (wy_matches("//|(^|/)\\.(/|$)", name))
        return refuse(archive, error, "the member \"%s\" has an empty or \".\" part", name);
    if (entry->encryption_method != ZIP_EM_NONE ||
        (entry->comp_method != ZIP_CM_STORE && entry->comp_method != ZIP_CM_DEFLATE))
        return refuse(archive, error, "%s is encrypted, or packed by a method other than deflate",
                      name);

    WyMember *member = g_new(WyMember, 1);
    *member = (WyMember){name, entry->index, entry->size, entry->crc,
                         entry->comp_method == ZIP_CM_DEFLATE};
    g_ptr_array_add(archive->members, member);
    if (!g_hash_table_insert(archive->by_name, (char *)name, member))
        return refuse(archive, error, "it holds %s twice", name);

    char *folder = g_str_has_suffix(name, ".dist-info/METADATA")
                       ? wy_capture("^([^/]+)/METADATA$", name)
                       : NULL;
    bool is_second = folder && archive->dist_info;
    if (folder)
        wy_take(&archive->dist_info, folder);
    return !is_second || refuse(archive, error, "it has more than one .dist-info folder");
}

bool wy_archive_list(WyArchive *archive, uint64_t file_size, GError **error)
{
    if (!archive->zip)
        return refuse(archive, error, "it is cut short, or no zip file");
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    if (count > WY_MAX_WHEEL_MEMBERS)
        return refuse(archive, error, "it has more than %d members", WY_MAX_WHEEL_MEMBERS);

    uint64_t packed = 0, unpacked = 0;
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive->zip, (zip_uint64_t)i, 0, &entry) != 0)
            return refuse(archive, error, "%s", zip_strerror(archive->zip));
        if (!add_member(archive, &entry, error))
            return false;
        packed += MIN(entry.comp_size, file_size + 1);
        unpacked += MIN(entry.size, WY_MAX_WHEEL_BYTES + 1);
    }
    if (packed > file_size)
        return refuse(archive, error, "its members overlap or are cut short, as in a zip bomb");
    if (unpacked > WY_MAX_WHEEL_BYTES ||
        (unpacked > WY_MAX_BOMB_BYTES && unpacked / WY_MAX_WHEEL_RATIO > file_size))
        return refuse(archive, error,
                      "it looks like a zip bomb: it unpacks to over %d GiB or %d times its size",
                      (int)(WY_MAX_WHEEL_BYTES / WY_GIB), WY_MAX_WHEEL_RATIO);
    return archive->dist_info || refuse(archive, error, "it has no .dist-info/METADATA");
}

WyArchive *wy_archive_new(const char *label)
{
    WyArchive *archive = g_new0(WyArchive, 1);
    archive->label = g_strdup(label);
    archive->members = g_ptr_array_new_with_free_func(g_free);
    archive->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return archive;
}

WyArchive *wy_archive_open(const char *path, GError **error)
{
    int64_t size = wy_file_size(path);
    if (size < 0) {
        wy_error_set_errno(error, "open", path);
        return NULL;
    }
    g_autofree char *label = g_path_get_basename(path);
    g_autoptr(WyArchive) archive = wy_archive_new(label);
    int code = 0;
    if (!(archive->zip = zip_open(path, ZIP_RDONLY, &code)) && code == ZIP_ER_OPEN) {
        refuse(archive, error, "it cannot be opened");
        return NULL;
    }
    return wy_archive_list(archive, (uint64_t)size, error) ? g_steal_pointer(&archive) : NULL;
}

void wy_archive_free(WyArchive *archive)
{
    g_clear_pointer(&archive->zip, zip_discard);
    g_ptr_array_unref(archive->members);
    g_hash_table_unref(archive->by_name);
    g_clear_error(&archive->failure);
    g_free(archive->dist_info);
    g_free(archive->label);
    g_free(archive);
}

const GPtrArray *wy_archive_members(const WyArchive *archive)
{
    return archive->members;
}

const char *wy_archive_dist_info(const WyArchive *archive)
{
    return archive->dist_info;
}

/* libzip hands over the packed bytes, which ISA-L inflates several times faster than zlib. */
typedef struct {
    zip_file_t *file;
    bool deflated;
    struct inflate_state state;
    uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
} Unpacker;

/* Fills `out` and returns how much of it; 0 at the end, and -1 if the bytes are damaged. */
static int64_t unpack_piece(Unpacker *u)
{
    if (!u->deflated)
        return zip_fread(u->file, u->out, sizeof u->out);

    u->state.next_out = u->out;
    u->state.avail_out = sizeof u->out;
    while (u->state.avail_out == sizeof u->out && u->state.block_state != ISAL_BLOCK_FINISH) {
        zip_int64_t size = u->state.avail_in;
        if (size == 0) {
            size = zip_fread(u->file, u->in, sizeof u->in);
            u->state.next_in = u->in;
            u->state.avail_in = (uint32_t)MAX(size, 0);
        }
        if (size < 0 || isal_inflate(&u->state) != ISAL_DECOMP_OK)
            return -1;
        if (size == 0)
            break;
    }
    return (int64_t)(sizeof u->out - u->state.avail_out);
}

/* Feeds a member's bytes to a sink, and checks their size and CRC. */
static bool stream_member(WyArchive *archive, const WyMember *member, WySink sink, void *context,
                          GError **error)
{
    g_autoptr(zip_file_t) file = zip_fopen_index(archive->zip, member->index, ZIP_FL_COMPRESSED);
    if (!file)
        return refuse(archive, error, "%s: %s", member->name, zip_strerror(archive->zip));

    g_autofree Unpacker *unpacker = g_new(Unpacker, 1);
    unpacker->file = file;
    unpacker->deflated = member->deflated;
    isal_inflate_init(&unpacker->state);

    uint64_t total = 0;
    uint32_t crc = 0;
    int64_t size;
    while ((size = unpack_piece(unpacker)) > 0 && (total += (uint64_t)size) <= member->size) {
        crc = crc32_gzip_refl(crc, unpacker->out, (uint64_t)size);
        if (!sink(unpacker->out, (size_t)size, context, error))
            return false;
    }
    return (size == 0 && total == member->size && crc == member->crc) ||
           refuse(archive, error, "%s is damaged: its bytes, size and CRC disagree", member->name);
}

static bool append(const void *data, size_t size, void *text, GError **error)
{
    g_string_append_len(text, data, (gssize)size);
    return true;
}

GString *wy_archive_read(WyArchive *archive, const char *name, GError **error)
{
    const WyMember *member = g_hash_table_lookup(archive->by_name, name);
    if (!member) {
        refuse(archive, error, "%s is missing", name);
        return NULL;
    }
    if (member->size > WY_MAX_METADATA_BYTES) {
        refuse(archive, error, "%s is larger than %d MiB", name,
               (int)(WY_MAX_METADATA_BYTES / WY_MIB));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    return stream_member(archive, member, append, text, error) ? g_steal_pointer(&text) : NULL;
}

GString *wy_archive_read_info(WyArchive *archive, const char *name, GError **error)
{
    g_autofree char *path = g_strjoin("/", archive->dist_info, name, NULL);
    return wy_archive_read(archive, path, error);
}

/* Scanning. A binary is read out of order, so it passes through a nameless temporary file. */

typedef struct {
    const WyMember *member;
    WyHash *hash;
    bool started;
    FILE *copy;
} Scan;

static FILE *open_nameless(GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("wheelyard-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    g_remove(path);
    return fdopen(fd, "w+b");
}

static bool scan_piece(const void *data, size_t size, void *context, GError **error)
{
    Scan *scan = context;
    if (!scan->started && wy_binary_recognise(scan->member->name, data, size) &&
        !(scan->copy = open_nameless(error)))
        return false;
    scan->started = true;
    wy_hash_add(scan->hash, data, size);
    return !scan->copy || wy_file_sink(data, size, scan->copy, error);
}

/* Inflating takes as long as hashing and copying together. */
static bool stream_to_scan(WyArchive *archive, Scan *scan, GError **error)
{
    if (scan->member->size < TWO_THREADS_BYTES)
        return stream_member(archive, scan->member, scan_piece, scan, error);
    WySinkThread *thread = wy_sink_thread_start(scan_piece, scan);
    bool streamed = stream_member(archive, scan->member, wy_sink_thread_feed, thread, error);
    return wy_sink_thread_finish(thread, streamed ? error : NULL) && streamed;
}

bool wy_archive_scan_member(WyArchive *archive, const WyMember *member, GPtrArray *binaries,
                            GHashTable *hashes, GError **error)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    Scan scan = {member, hash};
    bool streamed = stream_to_scan(archive, &scan, error);
    g_autoptr(FILE) copy = scan.copy;
    if (!streamed)
        return false;
    g_hash_table_insert(hashes, g_strdup(member->name), wy_hash_record(hash));
    if (!copy)
        return true;

    /* Only what is named like a library has to be readable; the rest may be test data. */
    bool is_library = wy_binary_is_library_name(member->name);
    WyBinary *binary = wy_binary_read(copy, member->name, is_library ? error : NULL);
    if (binary)
        g_ptr_array_add(binaries, binary);
    return binary || !is_library;
}

bool wy_archive_scan(WyArchive *archive, GPtrArray *binaries, GHashTable *hashes, GError **error)
{
    WY_EACH (const WyMember, member, archive->members)
        if (!wy_archive_scan_member(archive, member, binaries, hashes, error))
            return false;
    return true;
}
