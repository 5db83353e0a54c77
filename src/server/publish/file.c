/* Puts one file on any kind of target: looks for it, sends it, verifies it and records it. */
#include "backend.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

G_DEFINE_QUARK(wheelyard_refusal, wy_refusal)

const char *wy_publish_file_name(const WyPublishFile *file)
{
    const char *slash = strrchr(file->path, '/');
    return slash ? slash + 1 : file->path;
}

/* Listings. */

static void copy_free(void *pointer)
{
    WyCopy *copy = pointer;
    g_free(copy->handle);
    g_free(copy->url);
    g_free(copy->sha256);
    g_free(copy->label);
    g_free(copy);
}

static void listing_free(void *pointer)
{
    WyListing *listing = pointer;
    g_free(listing->name);
    g_free(listing->upload_url);
    g_hash_table_unref(listing->copies);
    g_free(listing);
}

GHashTable *wy_listings_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, listing_free);
}

WyCopy *wy_listing_add(WyListing *listing, const char *key, char *handle, int64_t size)
{
    WyCopy *copy = g_new(WyCopy, 1);
    *copy = (WyCopy){handle, .size = size};
    g_hash_table_replace(listing->copies, g_strdup(key), copy);
    return copy;
}

static WyListing *listing_of(WySync *sync, const WyPublishFile *file, GError **error)
{
    g_autofree char *name = sync->backend->locate(sync, file);
    WyListing *listing = g_hash_table_lookup(sync->listings, name);
    if (listing)
        return listing;
    listing = g_new(WyListing, 1);
    *listing =
        (WyListing){g_steal_pointer(&name),
                    .copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free)};
    g_hash_table_insert(sync->listings, listing->name, listing);
    return sync->backend->list(sync, listing, error) ? listing : NULL;
}

static const char *key_of(const WySync *sync, const WyPublishFile *file)
{
    return sync->backend->is_site ? file->path : wy_publish_file_name(file);
}

static WyCopy *copy_of(const WySync *sync, const WyListing *listing, const WyPublishFile *file)
{
    return g_hash_table_lookup(listing->copies, key_of(sync, file));
}

bool wy_publish_file_find(WySync *sync, const WyPublishFile *file, const WyCopy **found,
                          GError **error)
{
    const WyListing *listing = listing_of(sync, file, error);
    WyCopy *copy = listing ? copy_of(sync, listing, file) : NULL;
    *found = copy;
    if (!copy || copy->sha256 || copy->partial)
        return listing;
    return (copy->sha256 = sync->backend->read_back(sync, copy, error));
}

/* Upload records. */

/* Where no page says that a wheel is yanked, its own copy has to. */
static const char *yank_of(const WySync *sync, const WyPublishFile *file)
{
    return file->is_wheel && !sync->backend->is_site ? file->wheel->yanked : NULL;
}

static bool must_be_absent(const WySync *sync, const WyPublishFile *file)
{
    return yank_of(sync, file) && !sync->backend->label;
}

static char *content_id(const WySync *sync, const WyPublishFile *file)
{
    return g_strjoin(" yanked: ", file->sha256, yank_of(sync, file), NULL);
}

/* Its upload record, if that is about the file as it now is. */
static const WyUploadRecord *upload_record_of(const WySync *sync, const WyPublishFile *file)
{
    const WyUploadRecord *record = g_hash_table_lookup(sync->uploads, file->path);
    g_autofree char *content = content_id(sync, file);
    return record && g_str_equal(record->mark, content) ? record : NULL;
}

bool wy_publish_file_has_arrived(const WySync *sync, const WyPublishFile *file)
{
    const WyUploadRecord *record = upload_record_of(sync, file);
    return record && !record->problem;
}

/* Takes the record. */
static void save_upload_record(WySync *sync, const WyPublishFile *file, WyUploadRecord *record,
                               bool is_new)
{
    record->path = g_strdup(file->path);
    sync->progress.pending += file->is_wheel && wy_publish_file_has_arrived(sync, file);
    g_hash_table_replace(sync->uploads, record->path, record);
    sync->progress.pending -= file->is_wheel && wy_publish_file_has_arrived(sync, file);

    WySyncProgress progress = sync->progress;
    progress.receipt = record;
    progress.progress = is_new;
    sync->listener(&progress, sync->context);
}

/* Sending. */

static bool check_source(const WySync *sync, const WyPublishFile *file, GError **error)
{
    int64_t limit = sync->backend->max_bytes;
    if (limit && file->size >= limit)
        return wy_refuse(error, "a file at a %s target must be under %d GiB", sync->backend->kind,
                         (int)(limit / WY_GIB));
    if (file->text)
        return wy_file_write(file->file, file->text, file->size, error);
    g_autofree char *sha256 = wy_hash_file(file->file, NULL);
    return wy_equal(sha256, file->sha256) ||
           wy_refuse(error, "its blob in the state folder is lost or damaged");
}

static bool discard(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error)
{
    if (!sync->backend->remove || !copy_of(sync, listing, file))
        return true;
    return sync->backend->remove(sync, listing, key_of(sync, file), error) &&
           (!copy_of(sync, listing, file) ||
            wy_fail(error, WY_ERROR_FAILED, "%s was removed, but is still listed",
                    wy_publish_file_name(file)));
}

static bool send(WySync *sync, WyListing *listing, WyPublishFile file, GError **error)
{
    g_autofree char *scratch = wy_path(sync->scratch, "upload");
    file.file = file.text ? scratch : file.file;
    if (!check_source(sync, &file, error))
        return false;

    /* From here on, whatever has its name is ours to replace. */
    WyUploadRecord *claim = wy_upload_record_new();
    claim->mark = g_strdup(WY_UPLOAD_SENDING);
    save_upload_record(sync, &file, claim, false);

    const WyCopy *copy = NULL;
    if (!discard(sync, listing, &file, error) ||
        !sync->backend->send(sync, listing, &file, error) ||
        !wy_publish_file_find(sync, &file, &copy, error))
        return false;
    if (!copy)
        return wy_fail(error, WY_ERROR_FAILED, "%s was accepted, but is not listed", file.path);
    if (wy_equal(copy->sha256, file.sha256))
        return true;
    return discard(sync, listing, &file, error) &&
           wy_fail(error, WY_ERROR_FAILED, "%s arrived damaged", file.path);
}

static bool show_yank(WySync *sync, WyCopy *copy, const WyPublishFile *file, GError **error)
{
    const char *reason = yank_of(sync, file);
    g_autofree char *label = reason ? g_strconcat("YANKED ", wy_publish_file_name(file),
                                                  *reason ? ": " : "", reason, NULL)
                                    : NULL;
    bool shown = copy->label && g_str_has_prefix(copy->label, "YANKED ");
    return (!label && !shown) || sync->backend->label(sync, copy, label, error);
}

static bool put(WySync *sync, const WyPublishFile *file, char **url, GError **error)
{
    const WyUploadRecord *earlier = g_hash_table_lookup(sync->uploads, file->path);
    const WyCopy *found = NULL;
    WyListing *listing = listing_of(sync, file, error);
    if (!listing || !wy_publish_file_find(sync, file, &found, error))
        return false;
    bool same = found && wy_equal(found->sha256, file->sha256);
    bool ours = earlier && !earlier->problem;
    if (file->is_wheel && found && !found->partial && !same && !ours)
        return wy_refuse(error, "other bytes have this name there; remove them, or rebuild it");
    if (must_be_absent(sync, file))
        return discard(sync, listing, file, error);
    if (!same && !send(sync, listing, *file, error))
        return false;

    WyCopy *copy = copy_of(sync, listing, file);
    if (!show_yank(sync, copy, file, error))
        return false;
    *url = sync->target->url ? wy_site_url(sync->target, file->path) : g_strdup(copy->url);
    return true;
}

/* Whether a listing, which costs far less than reading a file back, confirms an upload record. */
static bool looks_right(const WySync *sync, const WyListing *listing, const WyPublishFile *file)
{
    const WyCopy *copy = copy_of(sync, listing, file);
    return must_be_absent(sync, file) ? !copy
                                      : copy && (copy->size < 0 || copy->size == file->size);
}

bool wy_publish_file_send(WySync *sync, const WyPublishFile *file, GError **error)
{
    const WyUploadRecord *earlier = upload_record_of(sync, file);
    if (earlier && (earlier->problem || sync->backend->writes_per_minute))
        return true;
    const WyListing *listing = listing_of(sync, file, error);
    if (!listing || (earlier && looks_right(sync, listing, file)))
        return listing;

    bool is_new = !earlier;
    g_autoptr(WyUploadRecord) record = wy_upload_record_new();
    g_autoptr(GError) problem = NULL;
    record->mark = content_id(sync, file);
    if (!put(sync, file, &record->url, &problem)) {
        if (problem->domain != WY_REFUSAL || !file->wheel)
            return wy_fail(error, WY_ERROR_FAILED, "%s", problem->message);
        g_autofree char *reason = wy_sync_redact(sync, problem->message);
        record->problem = g_strconcat(wy_publish_file_name(file), ": ", reason, NULL);
    }
    save_upload_record(sync, file, g_steal_pointer(&record), is_new);
    return true;
}

bool wy_publish_json_send(WySync *sync, const WyWheel *wheel, const char *path, const char *text,
                          bool *arrived, GError **error)
{
    g_autofree char *sha256 = wy_hash_bytes(text, strlen(text));
    const WyPublishFile file = {.path = path,
                                .content_type = "application/json",
                                .sha256 = sha256,
                                .size = (int64_t)strlen(text),
                                .text = text,
                                .wheel = wheel};
    bool sent = wy_publish_file_send(sync, &file, error);
    if (arrived && !wy_publish_file_has_arrived(sync, &file))
        *arrived = false;
    return sent;
}

/* Deleting. */

GPtrArray *wy_publish_file_list(WySync *sync, const char *folder, GError **error)
{
    const WyListing *listing = listing_of(sync, &(WyPublishFile){folder}, error);
    return listing ? wy_map_keys(listing->copies) : NULL;
}

bool wy_publish_file_delete(WySync *sync, const char *path, GError **error)
{
    const WyPublishFile file = {path};
    WyListing *listing = listing_of(sync, &file, error);
    const WyCopy *copy = listing ? copy_of(sync, listing, &file) : NULL;
    if (!listing || (copy && !sync->backend->delete (sync, copy, error)))
        return false;
    g_hash_table_remove(listing->copies, path);
    g_hash_table_remove(sync->uploads, path);

    WySyncProgress progress = sync->progress;
    progress.receipt = &(WyUploadRecord){.path = (char *)path};
    sync->listener(&progress, sync->context);
    return true;
}
