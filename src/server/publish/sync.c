/* The steps of a sync: each wheel with the files beside it, and only then the pages (P1). */
#include "backend.h"

#include "wheelyard/server/publish/evidence.h"
#include "wheelyard/util/base/file.h"

#define METADATA_SUFFIX ".metadata"

static void sync_clear(WySync *sync)
{
    g_free(sync->user);
    g_free(sync->secret);
    g_free(sync->session_token);
    wy_http_session_free(sync->session);
    g_clear_pointer(&sync->signer, wy_signer_free);
    g_array_unref(sync->writes);
    g_ptr_array_unref(sync->wheels);
    g_hash_table_unref(sync->uploads);
    g_hash_table_unref(sync->listings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WySync, sync_clear)

/* Those that the patterns choose, and those of the projects that have one of `pages`. */
static GPtrArray *gather_wheels(WyStore *store, const WyPublishTarget *target,
                                const GPtrArray *pages)
{
    GPtrArray *wheels = wy_record_list(&wy_wheel_type);
    g_autoptr(GPtrArray) channels = wy_store_channels(store);
    WY_EACH (const char, channel, channels) {
        g_autoptr(GPtrArray) projects = wy_store_channel_projects(store, channel);
        WY_EACH (const char, project, projects) {
            g_autofree char *page = wy_site_project_page(channel, project);
            if (!(wy_publish_chooses_channel(target, channel) &&
                  wy_publish_chooses_project(target, project)) &&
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

WyImportCount wy_sync_count_imports(WyStore *store, const WyPublishTarget *target)
{
    WyImportCount count = {0};
    g_autoptr(GPtrArray) wheels = wy_store_unpublished_imports(store);
    WY_EACH (const WyWheel, wheel, wheels)
        if (wy_publish_chooses_project(target, wheel->project) &&
            wy_publish_chooses_channel(target, NULL))
            ++*(wy_url_is_remote(wheel->origin) ? &count.remote : &count.local);
    return count;
}

static WyPublishFile wheel_file(const WyWheel *wheel, const char *path, const char *blob)
{
    return (WyPublishFile){.path = path,
                           .content_type = "application/octet-stream",
                           .sha256 = wheel->sha256,
                           .size = wheel->size,
                           .file = blob,
                           .wheel = wheel,
                           .is_wheel = true};
}

static bool has_arrived(const WySync *sync, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    const WyPublishFile file = wheel_file(wheel, path, NULL);
    return wy_publish_file_has_arrived(sync, &file);
}

static bool upload_evidence(WySync *sync, const WyWheel *wheel, bool *whole, GError **error)
{
    g_autoptr(json_t) evidence = wy_evidence_json(sync->store, wheel->id);
    if (!wy_store_check(sync->store, error))
        return false;
    if (!evidence)
        return wy_fail(error, WY_ERROR_FAILED, "%s has just left the catalog", wheel->filename);

    g_autofree char *text = wy_evidence_text(evidence);
    g_autofree char *text_path = wy_site_path(wheel, WY_EVIDENCE_SUFFIX);
    g_autofree char *bundle = wy_provenance_sign_evidence(sync->signer, evidence);
    g_autofree char *bundle_path = wy_site_path(wheel, WY_SIGSTORE_SUFFIX);
    return wy_publish_json_send(sync, wheel, bundle_path, bundle, whole, error) &&
           wy_publish_json_send(sync, wheel, text_path, text, NULL, error);
}

/* Sets `whole` if all that an install needs is there: the wheel, its METADATA and its bundle. */
static bool upload_wheel(WySync *sync, const WyWheel *wheel, bool *whole, GError **error)
{
    g_autofree char *path = wy_site_path(wheel, "");
    g_autofree char *blob = wy_store_blob_path(sync->store, wheel->sha256);
    const WyPublishFile file = wheel_file(wheel, path, blob);
    if (!wy_publish_file_send(sync, &file, error))
        return false;
    if (sync->backend->wheels_only || !wy_publish_file_has_arrived(sync, &file))
        return true;

    g_autofree char *metadata_path = wy_site_path(wheel, METADATA_SUFFIX);
    g_autofree char *metadata_blob = wy_store_blob_path(sync->store, wheel->metadata);
    const WyPublishFile metadata = {.path = metadata_path,
                                    .content_type = "text/plain; charset=utf-8",
                                    .sha256 = wheel->metadata,
                                    .size = wy_file_size(metadata_blob),
                                    .file = metadata_blob,
                                    .wheel = wheel};
    if (!wy_publish_file_send(sync, &metadata, error))
        return false;
    *whole = wy_publish_file_has_arrived(sync, &metadata);

    return upload_evidence(sync, wheel, whole, error);
}

static bool was_interrupted(const WySync *sync, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    const WyUploadRecord *record = g_hash_table_lookup(sync->uploads, path);
    return record && g_str_equal(record->mark, WY_UPLOAD_SENDING);
}

static bool upload_wheels(WySync *sync, const GPtrArray *wheels, GHashTable *urls, GError **error)
{
    do {
        sync->needs_another_pass = false;
        WY_EACH (const WyWheel, wheel, wheels) {
            bool whole = false;
            if (!upload_wheel(sync, wheel, &whole, error))
                return false;
            if (whole)
                g_hash_table_replace(urls, wy_site_path(wheel, ""), g_strdup(""));
        }
        wheels = sync->wheels;
    } while (sync->needs_another_pass);
    return !sync->backend->is_site || wy_site_write(sync, urls, error);
}

static bool is_newly_yanked(const WySync *sync, const WyWheel *wheel)
{
    g_autofree char *path = wy_site_path(wheel, "");
    return wheel->yanked && g_hash_table_contains(sync->uploads, path) && !has_arrived(sync, wheel);
}

/*
 * A yank goes ahead of any backlog. A wheel whose upload broke off last time may do so again, so it
 * waits for all the rest (P4).
 */
static bool upload_in_order(WySync *sync, GHashTable *urls, GError **error)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new();
    g_autoptr(GPtrArray) last = g_ptr_array_new();
    WY_EACH (WyWheel, wheel, sync->wheels)
        g_ptr_array_insert(was_interrupted(sync, wheel) ? last : first,
                           is_newly_yanked(sync, wheel) ? 0 : -1, wheel);
    return upload_wheels(sync, first, urls, error) &&
           (last->len == 0 || upload_wheels(sync, last, urls, error));
}

/* With `wheels_at`, it is the other target's upload records that say what may be named. */
static void find_wheels_elsewhere(const WySync *sync, GHashTable *urls)
{
    g_autoptr(GHashTable) uploads = wy_store_upload_records(sync->store, sync->target->wheels_at);
    WY_EACH (const WyWheel, wheel, sync->wheels) {
        g_autofree char *path = wy_site_path(wheel, "");
        g_autofree char *metadata_path = wy_site_path(wheel, METADATA_SUFFIX);
        const WyUploadRecord *record = g_hash_table_lookup(uploads, path);
        const WyUploadRecord *metadata = g_hash_table_lookup(uploads, metadata_path);
        if (record && record->url && metadata && metadata->url)
            wy_map_set(urls, path, record->url);
    }
}

static bool run(WySync *sync, GError **error)
{
    const bool has_wheels = !sync->target->wheels_at;
    g_autoptr(GHashTable) urls = wy_map_new();
    if (!has_wheels)
        find_wheels_elsewhere(sync, urls);
    if (!wy_store_check(sync->store, error))
        return false;

    sync->progress.wheels = sync->wheels->len;
    sync->progress.pending = sync->progress.wheels - g_hash_table_size(urls);
    WY_EACH (const WyWheel, wheel, sync->wheels)
        sync->progress.pending -= has_wheels && has_arrived(sync, wheel);
    sync->listener(&sync->progress, sync->context);

    return wy_sync_read_secrets(sync, error) &&
           (sync->backend->wheels_only ||
            (sync->signer = wy_provenance_signer(sync->store, error))) &&
           (!sync->backend->is_site || wy_site_claim(sync, error)) &&
           (has_wheels ? upload_in_order(sync, urls, error) : wy_site_write(sync, urls, error));
}

bool wy_sync_run(WyStore *store, const WyPublishTarget *target, const char *scratch,
                 WySyncListener listener, void *context, GError **error)
{
    /* An export's patterns say what to add, where a target's say all that it is to hold. */
    g_autoptr(GPtrArray) pages =
        target->name ? wy_strings_new() : wy_site_project_pages(target->folder);
    g_autoptr(GPtrArray) imported = target->name || target->overwrite
                                        ? wy_strings_new()
                                        : wy_site_folder_imports(target->folder);
    g_auto(WySync) sync = {.store = store,
                           .target = target,
                           .backend = wy_publish_backend_of(target),
                           .place = wy_publish_backend_place(target),
                           .scratch = scratch,
                           .session = wy_http_session_new(),
                           .began_at = wy_store_now(),
                           .writes = g_array_new(false, false, sizeof(int64_t)),
                           .wheels = gather_wheels(store, target, pages),
                           .pages = pages,
                           .imported = imported,
                           .uploads = wy_store_upload_records(store, target->name),
                           .listings = wy_listings_new(),
                           .listener = listener,
                           .context = context};
    GError *problem = NULL;
    if (!run(&sync, &problem)) {
        wy_take(&problem->message, wy_sync_redact(&sync, problem->message));
        sync.progress.problem = problem->message;
    }
    listener(&sync.progress, context);
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}
