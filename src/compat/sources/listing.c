/*
 * A cached listing is a line of JSON, and then a line for each link. A project can have thousands,
 * and splitting lines takes a tenth of the time that parsing them as JSON would.
 */
#include "remote.h"

#include "wheelyard/compat/sources/label.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_FRESH_S 600
#define GITHUB_FRESH_S 3600 /* the span of its rate limit */
#define LINK_COLUMNS 7

static const WyField wy_listing_fields[] = {
    WY_FIELD(WyListing, place),
    WY_RECORDS(WyListing, links, wy_wheel_link_type),
    WY_FIELD(WyListing, found),
    WY_FIELD(WyListing, caveat),
    WY_FIELD(WyListing, etag),
    WY_FIELD(WyListing, read_at),
    {0},
};
WY_DEFINE_RECORD(WyListing, wy_listing);

static char *or_null(const char *text)
{
    return *text ? g_strdup(text) : NULL;
}

static void parse_link(GPtrArray *links, const char *line)
{
    g_auto(GStrv) columns = g_strsplit(line, "\t", LINK_COLUMNS);
    if (g_strv_length(columns) != LINK_COLUMNS)
        return;
    WyWheelLink *link = g_new(WyWheelLink, 1);
    *link = (WyWheelLink){.filename = g_strdup(columns[0]),
                          .url = g_strdup(columns[1]),
                          .hash = or_null(columns[2]),
                          .size = g_ascii_strtoll(columns[3], NULL, 10),
                          .uploaded = or_null(columns[4]),
                          .requires_python = or_null(columns[5]),
                          .has_metadata = *columns[6] == '1'};
    g_ptr_array_add(links, link);
}

static WyListing *load(const char *path)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_PAGE_BYTES, NULL);
    WyListing *listing = NULL;
    for (char *line = text ? text->str : NULL, *end; line && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        if (listing)
            parse_link(listing->links, line);
        else if (!(listing = wy_record_from_text(&wy_listing_type, line, NULL)))
            break;
    }
    return listing ? listing : wy_listing_new();
}

static void append_column(GString *text, const char *value)
{
    for (const char *c = value; c && *c; c++)
        g_string_append_c(text, g_ascii_iscntrl(*c) ? ' ' : *c);
    g_string_append_c(text, '\t');
}

/* A cache that cannot be written only costs time. */
static void save(const WyListing *listing, const char *path)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    WyListing head = *listing;
    head.links = none;
    g_autofree char *json = wy_record_to_text(&wy_listing_type, &head);
    g_autoptr(GString) text = g_string_new(json);
    g_string_append_c(text, '\n');
    WY_EACH (const WyWheelLink, link, listing->links) {
        append_column(text, link->filename);
        append_column(text, link->url);
        append_column(text, link->hash);
        g_string_append_printf(text, "%" PRId64 "\t", link->size);
        append_column(text, link->uploaded);
        append_column(text, link->requires_python);
        g_string_append_printf(text, "%d\n", link->has_metadata);
    }
    wy_file_write(path, text->str, (gssize)text->len, NULL);
}

/* NULL for a URL whose links may hold a password or a token, which are not to be written down. */
static char *cache_path(const char *url, const char *project)
{
    g_autofree char *mirrored = wy_mirror_url(url);
    g_autofree char *public = wy_url_public(url);
    g_autofree char *folder = wy_system_cache_path("listings");
    g_autofree char *identity = g_strconcat(mirrored, " ", project, NULL);
    g_autofree char *key = wy_hash_bytes(identity, strlen(identity));
    bool is_kept = wy_url_is_remote(url) && g_str_equal(public, url);
    return is_kept && wy_folder_make(folder, NULL) ? wy_path(folder, key) : NULL;
}

static WyListing *get(const WyListingRequest *request, const char *url, GError **error)
{
    const WyWheelSource *source = request->source;
    g_autofree char *path = cache_path(url, request->project);
    g_autoptr(WyListing) listing = path ? load(path) : wy_listing_new();
    int64_t now = g_get_real_time() / G_USEC_PER_SEC, age = now - listing->read_at;
    /* Whoever names a page may just have changed it. */
    int64_t fresh_s = source->github ? GITHUB_FRESH_S : source->named ? 0 : PAGE_FRESH_S;
    if (!request->refresh && age >= 0 && age < fresh_s)
        return g_steal_pointer(&listing);

    wy_take(&listing->place, wy_url_public(url));
    wy_set(&listing->caveat, NULL);
    if (request->refresh && listing->etag)
        wy_set(&listing->etag, "\"\""); /* it matches nothing, so every page is read again */
    g_autoptr(GError) problem = NULL;
    if (source->github ? wy_github_update(listing, source->github, request->project, &problem)
                       : wy_page_update(listing, url, request->project, !source->named, &problem)) {
        listing->read_at = now;
        if (path && (listing->found || !source->named))
            save(listing, path);
    } else if (listing->read_at) {
        g_autofree char *ago = wy_text_duration(MAX(age / 60, 1) * 60);
        wy_setf(&listing->caveat, "%s, so a list from %s ago was used", problem->message, ago);
    } else {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    return g_steal_pointer(&listing);
}

WyListing *wy_listing_get(const WyListingRequest *request, GError **error)
{
    const WyWheelSource *source = request->source;
    if (source->github) {
        g_autofree char *url = g_strdup_printf("https://github.com/%s/releases", source->github);
        return get(request, url, error);
    }
    g_autofree char *url =
        wy_label_fill(wy_wheel_source_url(source), request->torch, request->cuda);
    if (!url || !source->index)
        return url ? get(request, url, error) : wy_listing_new();

    /* What a user names may be an index's root or a page of links. A root can be huge. */
    g_autofree char *page = wy_index_page_url(url, request->project);
    g_autoptr(WyListing) listing = get(request, page, source->links ? NULL : error);
    if (!source->links || (listing && listing->found))
        return g_steal_pointer(&listing);
    return get(request, url, error);
}
