/* The way of one file to any kind of target: look, send if need be, verify, keep a receipt. */
#include "backend.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"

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

static WyListing *listing_of(WySync *d, const WyPublishFile *file, GError **error)
{
    g_autofree char *name = d->backend->locate(d, file);
    WyListing *listing = g_hash_table_lookup(d->listings, name);
    if (listing)
        return listing;
    listing = g_new(WyListing, 1);
    *listing =
        (WyListing){g_steal_pointer(&name),
                    .copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free)};
    g_hash_table_insert(d->listings, listing->name, listing);
    return d->backend->list(d, listing, error) ? listing : NULL;
}

static const char *key_of(const WySync *d, const WyPublishFile *file)
{
    return d->backend->is_site ? file->path : wy_publish_file_name(file);
}

static WyCopy *copy_of(const WySync *d, const WyListing *listing, const WyPublishFile *file)
{
    return g_hash_table_lookup(listing->copies, key_of(d, file));
}

bool wy_publish_file_find(WySync *d, const WyPublishFile *file, const WyCopy **found,
                          GError **error)
{
    const WyListing *listing = listing_of(d, file, error);
    WyCopy *copy = listing ? copy_of(d, listing, file) : NULL;
    *found = copy;
    if (!copy || copy->sha256 || copy->partial)
        return listing;
    return (copy->sha256 = d->backend->read_back(d, copy, error));
}

/* Receipts. */

/* Where no page says that a wheel is yanked, its own copy has to. */
static const char *yank_of(const WySync *d, const WyPublishFile *file)
{
    return file->is_wheel && !d->backend->is_site ? file->wheel->yanked : NULL;
}

static bool must_be_absent(const WySync *d, const WyPublishFile *file)
{
    return yank_of(d, file) && !d->backend->label;
}

static char *mark_of(const WySync *d, const WyPublishFile *file)
{
    return g_strjoin(" yanked: ", file->sha256, yank_of(d, file), NULL);
}

/* Its receipt, if that is about the parcel as it now is. */
static const WyUploadRecord *receipt_of(const WySync *d, const WyPublishFile *file)
{
    const WyUploadRecord *record = g_hash_table_lookup(d->receipts, file->path);
    g_autofree char *mark = mark_of(d, file);
    return record && g_str_equal(record->mark, mark) ? record : NULL;
}

bool wy_publish_file_has_arrived(const WySync *d, const WyPublishFile *file)
{
    const WyUploadRecord *record = receipt_of(d, file);
    return record && !record->problem;
}

/* Takes the receipt. */
static void keep(WySync *d, const WyPublishFile *file, WyUploadRecord *record, bool progress)
{
    record->path = g_strdup(file->path);
    d->note.pending += file->is_wheel && wy_publish_file_has_arrived(d, file);
    g_hash_table_replace(d->receipts, record->path, record);
    d->note.pending -= file->is_wheel && wy_publish_file_has_arrived(d, file);

    WySyncProgress note = d->note;
    note.receipt = record;
    note.progress = progress;
    d->listener(&note, d->context);
}

/* Sending. */

static bool check_source(const WySync *d, const WyPublishFile *file, GError **error)
{
    int64_t limit = d->backend->max_bytes;
    if (limit && file->size >= limit)
        return wy_refuse(error, "a file at a %s target must be under %d GiB", d->backend->kind,
                         (int)(limit / WY_GIB));
    if (file->text)
        return wy_file_write(file->file, file->text, file->size, error);
    g_autofree char *sha256 = wy_hash_file(file->file, NULL);
    return wy_equal(sha256, file->sha256) ||
           wy_refuse(error, "its blob in the state folder is lost or damaged");
}

static bool discard(WySync *d, WyListing *listing, const WyPublishFile *file, GError **error)
{
    if (!d->backend->remove || !copy_of(d, listing, file))
        return true;
    return d->backend->remove(d, listing, key_of(d, file), error) &&
           (!copy_of(d, listing, file) ||
            wy_fail(error, WY_ERROR_FAILED, "%s was removed, but is still listed",
                    wy_publish_file_name(file)));
}

static bool send(WySync *d, WyListing *listing, WyPublishFile file, GError **error)
{
    g_autofree char *scratch = wy_path(d->scratch, "parcel");
    file.file = file.text ? scratch : file.file;
    if (!check_source(d, &file, error))
        return false;

    /* From here on, whatever has its name is ours to replace. */
    WyUploadRecord *claim = wy_upload_record_new();
    claim->mark = g_strdup(WY_MARK_SENDING);
    keep(d, &file, claim, false);

    const WyCopy *copy = NULL;
    if (!discard(d, listing, &file, error) || !d->backend->send(d, listing, &file, error) ||
        !wy_publish_file_find(d, &file, &copy, error))
        return false;
    if (!copy)
        return wy_fail(error, WY_ERROR_FAILED, "%s was accepted, but is not listed", file.path);
    if (wy_equal(copy->sha256, file.sha256))
        return true;
    return discard(d, listing, &file, error) &&
           wy_fail(error, WY_ERROR_FAILED, "%s arrived damaged", file.path);
}

static bool show_yank(WySync *d, WyCopy *copy, const WyPublishFile *file, GError **error)
{
    const char *reason = yank_of(d, file);
    g_autofree char *label = reason ? g_strconcat("YANKED ", wy_publish_file_name(file),
                                                  *reason ? ": " : "", reason, NULL)
                                    : NULL;
    bool shown = copy->label && g_str_has_prefix(copy->label, "YANKED ");
    return (!label && !shown) || d->backend->label(d, copy, label, error);
}

static bool place(WySync *d, const WyPublishFile *file, char **url, GError **error)
{
    const WyUploadRecord *earlier = g_hash_table_lookup(d->receipts, file->path);
    const WyCopy *found = NULL;
    WyListing *listing = listing_of(d, file, error);
    if (!listing || !wy_publish_file_find(d, file, &found, error))
        return false;
    bool same = found && wy_equal(found->sha256, file->sha256);
    bool ours = earlier && !earlier->problem;
    if (file->is_wheel && found && !found->partial && !same && !ours)
        return wy_refuse(error, "other bytes have this name there; remove them, or rebuild it");
    if (must_be_absent(d, file))
        return discard(d, listing, file, error);
    if (!same && !send(d, listing, *file, error))
        return false;

    WyCopy *copy = copy_of(d, listing, file);
    if (!show_yank(d, copy, file, error))
        return false;
    *url = d->target->url ? wy_site_url(d->target, file->path) : g_strdup(copy->url);
    return true;
}

/* Whether a listing, which costs far less than reading a file back, bears out a receipt. */
static bool looks_right(const WySync *d, const WyListing *listing, const WyPublishFile *file)
{
    const WyCopy *copy = copy_of(d, listing, file);
    return must_be_absent(d, file) ? !copy : copy && (copy->size < 0 || copy->size == file->size);
}

bool wy_publish_file_send(WySync *d, const WyPublishFile *file, GError **error)
{
    const WyUploadRecord *earlier = receipt_of(d, file);
    if (earlier && (earlier->problem || d->backend->writes_per_minute))
        return true;
    const WyListing *listing = listing_of(d, file, error);
    if (!listing || (earlier && looks_right(d, listing, file)))
        return listing;

    bool is_new = !earlier;
    g_autoptr(WyUploadRecord) record = wy_upload_record_new();
    g_autoptr(GError) problem = NULL;
    record->mark = mark_of(d, file);
    if (!place(d, file, &record->url, &problem)) {
        if (problem->domain != WY_REFUSAL || !file->wheel)
            return wy_fail(error, WY_ERROR_FAILED, "%s", problem->message);
        g_autofree char *reason = wy_sync_scrub(d, problem->message);
        record->problem = g_strconcat(wy_publish_file_name(file), ": ", reason, NULL);
    }
    keep(d, file, g_steal_pointer(&record), is_new);
    return true;
}
