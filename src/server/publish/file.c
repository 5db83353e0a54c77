/* The way of one file to any kind of target: look, send if need be, verify, keep a receipt. */
#include "backend.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

G_DEFINE_QUARK(wheelyard_refusal, wy_refusal)

const char *wy_parcel_name(const WyParcel *parcel)
{
    const char *slash = strrchr(parcel->path, '/');
    return slash ? slash + 1 : parcel->path;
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

static WyListing *listing_of(WyDelivery *d, const WyParcel *parcel, GError **error)
{
    g_autofree char *name = d->carrier->locate(d, parcel);
    WyListing *listing = g_hash_table_lookup(d->listings, name);
    if (listing)
        return listing;
    listing = g_new(WyListing, 1);
    *listing =
        (WyListing){g_steal_pointer(&name),
                    .copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free)};
    g_hash_table_insert(d->listings, listing->name, listing);
    return d->carrier->list(d, listing, error) ? listing : NULL;
}

static const char *key_of(const WyDelivery *d, const WyParcel *parcel)
{
    return d->carrier->is_site ? parcel->path : wy_parcel_name(parcel);
}

static WyCopy *copy_of(const WyDelivery *d, const WyListing *listing, const WyParcel *parcel)
{
    return g_hash_table_lookup(listing->copies, key_of(d, parcel));
}

bool wy_parcel_find(WyDelivery *d, const WyParcel *parcel, const WyCopy **found, GError **error)
{
    const WyListing *listing = listing_of(d, parcel, error);
    WyCopy *copy = listing ? copy_of(d, listing, parcel) : NULL;
    *found = copy;
    if (!copy || copy->sha256 || copy->partial)
        return listing;
    return (copy->sha256 = d->carrier->read_back(d, copy, error));
}

/* Receipts. */

/* Where no page says that a wheel is yanked, its own copy has to. */
static const char *yank_of(const WyDelivery *d, const WyParcel *parcel)
{
    return parcel->is_wheel && !d->carrier->is_site ? parcel->wheel->yanked : NULL;
}

static bool must_be_absent(const WyDelivery *d, const WyParcel *parcel)
{
    return yank_of(d, parcel) && !d->carrier->label;
}

static char *mark_of(const WyDelivery *d, const WyParcel *parcel)
{
    return g_strjoin(" yanked: ", parcel->sha256, yank_of(d, parcel), NULL);
}

/* Its receipt, if that is about the parcel as it now is. */
static const WyReceipt *receipt_of(const WyDelivery *d, const WyParcel *parcel)
{
    const WyReceipt *receipt = g_hash_table_lookup(d->receipts, parcel->path);
    g_autofree char *mark = mark_of(d, parcel);
    return receipt && g_str_equal(receipt->mark, mark) ? receipt : NULL;
}

bool wy_parcel_has_arrived(const WyDelivery *d, const WyParcel *parcel)
{
    const WyReceipt *receipt = receipt_of(d, parcel);
    return receipt && !receipt->problem;
}

/* Takes the receipt. */
static void keep(WyDelivery *d, const WyParcel *parcel, WyReceipt *receipt, bool progress)
{
    receipt->path = g_strdup(parcel->path);
    d->note.pending += parcel->is_wheel && wy_parcel_has_arrived(d, parcel);
    g_hash_table_replace(d->receipts, receipt->path, receipt);
    d->note.pending -= parcel->is_wheel && wy_parcel_has_arrived(d, parcel);

    WyDeliveryNote note = d->note;
    note.receipt = receipt;
    note.progress = progress;
    d->listener(&note, d->context);
}

/* Sending. */

static bool check_source(const WyDelivery *d, const WyParcel *parcel, GError **error)
{
    int64_t limit = d->carrier->max_bytes;
    if (limit && parcel->size >= limit)
        return wy_refuse(error, "a file at a %s target must be under %d GiB", d->carrier->kind,
                         (int)(limit / WY_GIB));
    if (parcel->text)
        return wy_file_write(parcel->file, parcel->text, parcel->size, error);
    g_autofree char *sha256 = wy_hash_file(parcel->file, NULL);
    return wy_equal(sha256, parcel->sha256) ||
           wy_refuse(error, "its blob in the state folder is lost or damaged");
}

static bool discard(WyDelivery *d, WyListing *listing, const WyParcel *parcel, GError **error)
{
    if (!d->carrier->remove || !copy_of(d, listing, parcel))
        return true;
    return d->carrier->remove(d, listing, key_of(d, parcel), error) &&
           (!copy_of(d, listing, parcel) ||
            wy_fail(error, WY_ERROR_FAILED, "%s was removed, but is still listed",
                    wy_parcel_name(parcel)));
}

static bool send(WyDelivery *d, WyListing *listing, WyParcel parcel, GError **error)
{
    g_autofree char *scratch = wy_path(d->scratch, "parcel");
    parcel.file = parcel.text ? scratch : parcel.file;
    if (!check_source(d, &parcel, error))
        return false;

    /* From here on, whatever has its name is ours to replace. */
    WyReceipt *claim = wy_receipt_new();
    claim->mark = g_strdup(WY_MARK_SENDING);
    keep(d, &parcel, claim, false);

    const WyCopy *copy = NULL;
    if (!discard(d, listing, &parcel, error) || !d->carrier->send(d, listing, &parcel, error) ||
        !wy_parcel_find(d, &parcel, &copy, error))
        return false;
    if (!copy)
        return wy_fail(error, WY_ERROR_FAILED, "%s was accepted, but is not listed", parcel.path);
    if (wy_equal(copy->sha256, parcel.sha256))
        return true;
    return discard(d, listing, &parcel, error) &&
           wy_fail(error, WY_ERROR_FAILED, "%s arrived damaged", parcel.path);
}

static bool show_yank(WyDelivery *d, WyCopy *copy, const WyParcel *parcel, GError **error)
{
    const char *reason = yank_of(d, parcel);
    g_autofree char *label =
        reason ? g_strconcat("YANKED ", wy_parcel_name(parcel), *reason ? ": " : "", reason, NULL)
               : NULL;
    bool shown = copy->label && g_str_has_prefix(copy->label, "YANKED ");
    return (!label && !shown) || d->carrier->label(d, copy, label, error);
}

static bool place(WyDelivery *d, const WyParcel *parcel, char **url, GError **error)
{
    const WyReceipt *earlier = g_hash_table_lookup(d->receipts, parcel->path);
    const WyCopy *found = NULL;
    WyListing *listing = listing_of(d, parcel, error);
    if (!listing || !wy_parcel_find(d, parcel, &found, error))
        return false;
    bool same = found && wy_equal(found->sha256, parcel->sha256);
    bool ours = earlier && !earlier->problem;
    if (parcel->is_wheel && found && !found->partial && !same && !ours)
        return wy_refuse(error, "other bytes have this name there; remove them, or rebuild it");
    if (must_be_absent(d, parcel))
        return discard(d, listing, parcel, error);
    if (!same && !send(d, listing, *parcel, error))
        return false;

    WyCopy *copy = copy_of(d, listing, parcel);
    if (!show_yank(d, copy, parcel, error))
        return false;
    *url = d->target->url ? wy_site_url(d->target, parcel->path) : g_strdup(copy->url);
    return true;
}

/* Whether a listing, which costs far less than reading a file back, bears out a receipt. */
static bool looks_right(const WyDelivery *d, const WyListing *listing, const WyParcel *parcel)
{
    const WyCopy *copy = copy_of(d, listing, parcel);
    return must_be_absent(d, parcel) ? !copy
                                     : copy && (copy->size < 0 || copy->size == parcel->size);
}

bool wy_parcel_deliver(WyDelivery *d, const WyParcel *parcel, GError **error)
{
    const WyReceipt *earlier = receipt_of(d, parcel);
    if (earlier && (earlier->problem || d->carrier->writes_per_minute))
        return true;
    const WyListing *listing = listing_of(d, parcel, error);
    if (!listing || (earlier && looks_right(d, listing, parcel)))
        return listing;

    bool is_new = !earlier;
    g_autoptr(WyReceipt) receipt = wy_receipt_new();
    g_autoptr(GError) problem = NULL;
    receipt->mark = mark_of(d, parcel);
    if (!place(d, parcel, &receipt->url, &problem)) {
        if (problem->domain != WY_REFUSAL || !parcel->wheel)
            return wy_fail(error, WY_ERROR_FAILED, "%s", problem->message);
        g_autofree char *reason = wy_delivery_scrub(d, problem->message);
        receipt->problem = g_strconcat(wy_parcel_name(parcel), ": ", reason, NULL);
    }
    keep(d, parcel, g_steal_pointer(&receipt), is_new);
    return true;
}
