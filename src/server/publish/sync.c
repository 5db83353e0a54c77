/* The order of a delivery: each wheel with what lies beside it, and only then the pages (P1). */
#include "backend.h"

#include "wheelyard/server/publish/evidence.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define METADATA_SUFFIX ".metadata"

static void delivery_clear(WySync *d)
{
    g_free(d->user);
    g_free(d->secret);
    g_free(d->session_token);
    wy_http_session_free(d->session);
    g_array_unref(d->writes);
    g_ptr_array_unref(d->wheels);
    g_hash_table_unref(d->receipts);
    g_hash_table_unref(d->listings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WySync, delivery_clear)

static bool is_chosen(const GPtrArray *patterns, const char *name)
{
    return patterns->len == 0 || wy_strings_match(patterns, name);
}

/* Those that the patterns choose, and those of the projects that have one of `pages`. */
static GPtrArray *gather_wheels(WyStore *store, const WyPublishTarget *target,
                                const GPtrArray *pages)
{
    g_autoptr(GPtrArray) wanted = wy_strings_new();
    WY_EACH (const char, pattern, target->projects)
        g_ptr_array_add(wanted, wy_project_normalise(pattern));

    GPtrArray *wheels = wy_record_list(&wy_wheel_type);
    g_autoptr(GPtrArray) channels = wy_store_channels(store);
    WY_EACH (const char, channel, channels) {
        g_autoptr(GPtrArray) projects = wy_store_channel_projects(store, channel);
        WY_EACH (const char, project, projects) {
            g_autofree char *page = wy_site_project_page(channel, project);
            if (!(is_chosen(target->channels, channel) && is_chosen(wanted, project)) &&
                !wy_strings_has(pages, page))
                continue;
            GPtrArray *listed = wy_store_channel_wheels(store, channel, project);
            WY_EACH (WyWheel, wheel, listed) {
                wy_set(&wheel->channel, channel);
                wy_set(&wheel->project, project);
            }
            g_ptr_array_extend_and_steal(wheels, listed);
        }
    }
    return wheels;
}

GPtrArray *wy_sync_wheels(WyStore *store, const WyPublishTarget *target)
{
    g_autoptr(GPtrArray) none = wy_strings_new();
    return gather_wheels(store, target, none);
}

/* An export's patterns say what to add, where a target's say all that it is to hold. */
static GPtrArray *earlier_pages(const WyPublishTarget *target)
{
    return target->name ? wy_strings_new() : wy_site_project_pages(target->folder);
}

static WyPublishFile wheel_parcel(const WyWheel *wheel, const char *path, const char *blob)
{
    return (WyPublishFile){path,
                           "application/octet-stream",
                           wheel->sha256,
                           wheel->size,
                           .file = blob,
                           .wheel = wheel,
                           .is_wheel = true};
}

static bool has_arrived(const WySync *d, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    const WyPublishFile file = wheel_parcel(wheel, path, NULL);
    return wy_publish_file_has_arrived(d, &file);
}

/* Sets `whole` if the wheel and its METADATA, which are what a page names, are both there. */
static bool deliver_wheel(WySync *d, const WyWheel *wheel, bool *whole, GError **error)
{
    g_autofree char *path = wy_site_path(wheel, "");
    g_autofree char *blob = wy_store_blob_path(d->store, wheel->sha256);
    const WyPublishFile file = wheel_parcel(wheel, path, blob);
    if (!wy_publish_file_send(d, &file, error))
        return false;
    if (d->backend->wheels_only || !wy_publish_file_has_arrived(d, &file))
        return true;

    g_autofree char *metadata_path = wy_site_path(wheel, METADATA_SUFFIX);
    g_autofree char *metadata_blob = wy_store_blob_path(d->store, wheel->metadata);
    const WyPublishFile metadata = {metadata_path,         "text/plain; charset=utf-8",
                                    wheel->metadata,       wy_file_size(metadata_blob),
                                    .file = metadata_blob, .wheel = wheel};
    if (!wy_publish_file_send(d, &metadata, error))
        return false;
    *whole = wy_publish_file_has_arrived(d, &metadata);

    g_autofree char *evidence_path = wy_site_path(wheel, WY_EVIDENCE_SUFFIX);
    g_autofree char *text = wy_evidence_document(d->store, wheel->id);
    if (!wy_store_check(d->store, error))
        return false;
    if (!text)
        return wy_fail(error, WY_ERROR_FAILED, "%s has just left the catalog", wheel->filename);
    g_autofree char *sha256 = wy_hash_bytes(text, strlen(text));
    const WyPublishFile evidence = {evidence_path,         "application/json", sha256,
                                    (int64_t)strlen(text), .text = text,       .wheel = wheel};
    return wy_publish_file_send(d, &evidence, error);
}

static bool broke_off(const WySync *d, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    const WyUploadRecord *record = g_hash_table_lookup(d->receipts, path);
    return record && g_str_equal(record->mark, WY_MARK_SENDING);
}

static bool deliver_wheels(WySync *d, const GPtrArray *wheels, GHashTable *urls, GError **error)
{
    do {
        d->again = false;
        WY_EACH (const WyWheel, wheel, wheels) {
            bool whole = false;
            if (!deliver_wheel(d, wheel, &whole, error))
                return false;
            if (whole)
                g_hash_table_replace(urls, wy_site_path(wheel, ""), g_strdup(""));
        }
        wheels = d->wheels;
    } while (d->again);
    return !d->backend->is_site || wy_site_write(d, urls, error);
}

static bool is_newly_yanked(const WySync *d, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    return wheel->yanked && g_hash_table_contains(d->receipts, path) && !has_arrived(d, wheel);
}

/*
 * A yank goes ahead of any backlog. A wheel whose upload broke off last time may do so again, so it
 * waits for all the rest (P4).
 */
static bool deliver_in_turn(WySync *d, GHashTable *urls, GError **error)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new();
    g_autoptr(GPtrArray) last = g_ptr_array_new();
    WY_EACH (WyWheel, wheel, d->wheels)
        g_ptr_array_insert(broke_off(d, wheel) ? last : first, is_newly_yanked(d, wheel) ? 0 : -1,
                           wheel);
    return deliver_wheels(d, first, urls, error) &&
           (last->len == 0 || deliver_wheels(d, last, urls, error));
}

/* With `wheels_at`, it is the other target's receipts that say what may be named. */
static void find_wheels_elsewhere(const WySync *d, GHashTable *urls)
{
    g_autoptr(GHashTable) receipts = wy_store_upload_records(d->store, d->target->wheels_at);
    WY_EACH (const WyWheel, wheel, d->wheels) {
        g_autofree char *path = wy_site_path(wheel, "");
        g_autofree char *metadata_path = wy_site_path(wheel, METADATA_SUFFIX);
        const WyUploadRecord *record = g_hash_table_lookup(receipts, path);
        const WyUploadRecord *metadata = g_hash_table_lookup(receipts, metadata_path);
        if (record && record->url && metadata && metadata->url)
            wy_map_set(urls, path, record->url);
    }
}

static bool run(WySync *d, GError **error)
{
    const bool has_wheels = !d->target->wheels_at;
    g_autoptr(GHashTable) urls = wy_map_new();
    if (!has_wheels)
        find_wheels_elsewhere(d, urls);
    if (!wy_store_check(d->store, error))
        return false;

    d->note.wheels = d->wheels->len;
    d->note.pending = d->note.wheels - g_hash_table_size(urls);
    WY_EACH (const WyWheel, wheel, d->wheels)
        d->note.pending -= has_wheels && has_arrived(d, wheel);
    d->listener(&d->note, d->context);

    return wy_sync_read_secrets(d, error) && (!d->backend->is_site || wy_site_claim(d, error)) &&
           (has_wheels ? deliver_in_turn(d, urls, error) : wy_site_write(d, urls, error));
}

bool wy_sync_run(WyStore *store, const WyPublishTarget *target, const char *scratch,
                 WySyncListener listener, void *context, GError **error)
{
    g_autoptr(GPtrArray) pages = earlier_pages(target);
    g_auto(WySync) d = {store,
                        target,
                        wy_publish_backend_of(target),
                        wy_publish_backend_place(target),
                        scratch,
                        .session = wy_http_session_new(),
                        .began_at = wy_store_now(),
                        .writes = g_array_new(false, false, sizeof(int64_t)),
                        .wheels = gather_wheels(store, target, pages),
                        .pages = pages,
                        .receipts = wy_store_upload_records(store, target->name),
                        .listings = wy_listings_new(),
                        .listener = listener,
                        .context = context};
    GError *problem = NULL;
    if (!run(&d, &problem)) {
        wy_take(&problem->message, wy_sync_scrub(&d, problem->message));
        d.note.problem = problem->message;
    }
    listener(&d.note, context);
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}
