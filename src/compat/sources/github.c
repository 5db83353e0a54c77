/* The wheels among a repository's releases, within GitHub's limit on calls to its API. */
#include "remote.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>
#include <string.h>

#define API "https://api.github.com"
#define USUAL_PAUSE_S 60 /* what GitHub asks for when a refusal names no time */
#define LONGEST_PAUSE_S 3600

typedef struct {
    const char *repository, *project;
    char *api; /* the root, which may be the mirror's */
    const char *token;
    WyHttpSession *session;
} Client;

static void client_clear(Client *client)
{
    g_free(client->api);
    wy_http_session_free(client->session);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* GitHub's own variables hold a token for one host, so it goes neither to a mirror nor astray. */
static const char *token_for(const char *api)
{
    const char *own = variable("WHEELYARD_GITHUB_TOKEN"), *host = variable("GITHUB_API_URL");
    if (own || !g_str_equal(api, API) || (host && !g_str_equal(host, API)))
        return own;
    return variable("GH_TOKEN") ? variable("GH_TOKEN") : variable("GITHUB_TOKEN");
}

/* The limit. It holds for all repositories, so the time of its end is kept in the cache. */

static int64_t now_s(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static char *pause_path(const Client *client)
{
    g_autofree char *caller = g_strconcat(client->api, client->token ? " token" : "", NULL);
    g_autofree char *key = wy_hash_bytes(caller, strlen(caller));
    g_autofree char *name = g_strconcat("listings/pause-", key, NULL);
    return wy_system_cache_path(name);
}

static bool check_pause(int64_t until, GError **error)
{
    int64_t left = until - now_s();
    if (left <= 0 || left > LONGEST_PAUSE_S)
        return true;
    int64_t minutes = (left + 59) / 60;
    return wy_fail(error, WY_ERROR_BUSY,
                   "GitHub's rate limit is used up for %" PRId64
                   " more minute%s (a token in GITHUB_TOKEN raises it)",
                   minutes, wy_plural(minutes));
}

static bool may_call(const Client *client, GError **error)
{
    g_autofree char *path = pause_path(client);
    g_autoptr(GString) until = wy_file_read(path, WY_KIB, NULL);
    return !until || check_pause(g_ascii_strtoll(until->str, NULL, 10), error);
}

static void pause_calls(const Client *client, const WyHttpReply *refusal, GError **error)
{
    const char *left = g_hash_table_lookup(refusal->headers, "x-ratelimit-remaining");
    const char *reset = g_hash_table_lookup(refusal->headers, "x-ratelimit-reset");
    int64_t pause = refusal->retry_after_s         ? refusal->retry_after_s
                    : reset && wy_equal(left, "0") ? g_ascii_strtoll(reset, NULL, 10) - now_s()
                                                   : USUAL_PAUSE_S;
    int64_t until = now_s() + CLAMP(pause, USUAL_PAUSE_S, LONGEST_PAUSE_S);
    g_autofree char *path = pause_path(client);
    g_autofree char *text = g_strdup_printf("%" PRId64, until);
    wy_file_write(path, text, -1, NULL);
    check_pause(until, error);
}

/* The API. */

static WyHttpReply *call(Client *client, const char *url, const char *etag, GError **error)
{
    const WyHttpRequest request = {.url = url,
                                   .token = client->token,
                                   .accept = "application/vnd.github+json",
                                   .session = client->session};
    g_autoptr(WyHttpReply) reply =
        may_call(client, error) ? wy_remote_get(request, etag, error) : NULL;
    if (!reply || reply->status == 200 || reply->status == 304)
        return g_steal_pointer(&reply);
    if (reply->status == 401 && client->token) { /* an expired token must not hide public files */
        client->token = NULL;
        return call(client, url, etag, error);
    }
    if (reply->status == 403 || reply->status == 429)
        pause_calls(client, reply, error);
    else
        wy_remote_refused(reply, error);
    return NULL;
}

static void add_asset(GPtrArray *links, const json_t *asset, const char *project)
{
    const char *url = wy_json_get_string(asset, "browser_download_url");
    const char *digest = wy_json_get_string(asset, "digest");
    const char *state = wy_json_get_string(asset, "state");
    if (!url || !wy_url_is_remote(url) || (state && !g_str_equal(state, "uploaded")))
        return;
    g_autofree char *mirrored = wy_mirror_url(url);
    WyWheelLink *link = wy_wheel_link_at(mirrored);
    wy_take(&link->hash, digest ? wy_capture("^sha256:(.*)", digest) : NULL);
    link->size = wy_json_get_int(asset, "size");
    link->uploaded = g_strdup(wy_json_get_string(asset, "updated_at"));
    wy_wheel_links_add(links, link, project);
}

static bool add_releases(GPtrArray *links, const WyHttpReply *page, const Client *client,
                         GError **error)
{
    g_autoptr(json_t) releases = wy_json_parse(page->body->str, page->body->len, NULL);
    if (!json_is_array(releases))
        return wy_fail(error, WY_ERROR_FAILED, "GitHub's reply for %s is no list of releases",
                       client->repository);
    for (size_t i = 0; i < json_array_size(releases); i++) {
        const json_t *release = json_array_get(releases, i);
        const json_t *assets = json_object_get(release, "assets");
        bool is_draft = json_is_true(json_object_get(release, "draft"));
        for (size_t j = 0; !is_draft && j < json_array_size(assets); j++)
            add_asset(links, json_array_get(assets, j), client->project);
    }
    return true;
}

/* The token goes with it, so it has to stay on the same API. */
static char *next_page(const WyHttpReply *page, const Client *client)
{
    const char *header = g_hash_table_lookup(page->headers, "link");
    g_autofree char *next = header ? wy_capture("<([^>]+)>;\\s*rel=\"next\"", header) : NULL;
    g_autofree char *url = next ? wy_mirror_url(next) : NULL;
    g_autofree char *root = g_strconcat(client->api, "/", NULL);
    return url && g_str_has_prefix(url, root) ? g_steal_pointer(&url) : NULL;
}

static void replace_links(WyListing *listing, GPtrArray *links, const char *etag)
{
    g_ptr_array_unref(listing->links);
    listing->links = g_ptr_array_ref(links);
    listing->found = links->len > 0;
    wy_set(&listing->etag, etag);
}

/* New releases and their files are on the first page, so its ETag stands for them all. */
static bool update_from_api(WyListing *listing, Client *client, GError **error)
{
    g_autoptr(GPtrArray) links = wy_record_list(&wy_wheel_link_type);
    g_autofree char *etag = NULL;
    g_autofree char *url =
        g_strdup_printf("%s/repos/%s/releases?per_page=100", client->api, client->repository);
    for (int number = 0; url && number < WY_MAX_RELEASE_PAGES; number++) {
        g_autoptr(WyHttpReply) page = call(client, url, number ? NULL : listing->etag, error);
        if (page && page->status == 304)
            return true;
        if (!page || !add_releases(links, page, client, error))
            return false;
        if (number == 0)
            etag = g_strdup(g_hash_table_lookup(page->headers, "etag"));
        wy_take(&url, next_page(page, client));
    }
    replace_links(listing, links, etag);
    return true;
}

/* The web pages. They have no such limit, which users of a shared address often find used up. */

static WyHttpReply *get_web_page(const Client *client, const char *path, const char *tag)
{
    g_autofree char *url = g_strconcat("https://github.com/", client->repository, path, tag, NULL);
    g_autofree char *mirrored = wy_mirror_url(url);
    g_autoptr(WyHttpReply) reply =
        wy_remote_get((WyHttpRequest){.url = mirrored, .session = client->session}, NULL, NULL);
    return reply && reply->status == 200 ? g_steal_pointer(&reply) : NULL;
}

static bool update_from_web(WyListing *listing, const Client *client)
{
    g_autoptr(WyHttpReply) feed = get_web_page(client, "/releases.atom", "");
    g_autoptr(GPtrArray) tags =
        wy_capture_all("href=\"[^\"]*/releases/tag/([^\"]+)\"", feed ? feed->body->str : "");
    g_autoptr(GPtrArray) links = wy_record_list(&wy_wheel_link_type);
    for (guint i = 0; i < MIN(tags->len, WY_MAX_RELEASE_PAGES); i++) {
        g_autoptr(WyHttpReply) page =
            get_web_page(client, "/releases/expanded_assets/", tags->pdata[i]);
        if (page)
            wy_wheel_links_add_page(links, page, client->project, true);
    }
    if (links->len > 0)
        replace_links(listing, links, NULL);
    return links->len > 0;
}

bool wy_github_update(WyListing *listing, const char *repository, const char *project,
                      GError **error)
{
    g_auto(Client) client = {repository, project, wy_mirror_url(API),
                             .session = wy_http_session_new()};
    client.token = token_for(client.api);
    g_autoptr(GError) problem = NULL;
    if (update_from_api(listing, &client, &problem))
        return true;

    bool is_limited = g_error_matches(problem, WY_ERROR, WY_ERROR_BUSY);
    if (is_limited && !listing->etag && update_from_web(listing, &client)) {
        wy_setf(&listing->caveat, "%s, so only the newest releases of %s were read",
                problem->message, repository);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}
