#include "remote.h"

#include <string.h>

#define TRIES 3
#define MAX_WAIT_S 10 /* a host that asks for longer is taken as unavailable */

static char *mirror_root(void)
{
    const char *mirror = g_getenv("WHEELYARD_MIRROR");
    return mirror && *mirror ? wy_substitute("(?<!/)/*$", mirror, "/") : NULL;
}

char *wy_mirror_url(const char *url)
{
    g_autofree char *root = mirror_root();
    if (!root || !wy_url_is_remote(url) || g_str_has_prefix(url, root))
        return g_strdup(url);
    return g_strconcat(root, strstr(url, "://") + strlen("://"), NULL);
}

char *wy_mirror_origin(const char *url)
{
    g_autofree char *root = mirror_root();
    if (!root || !g_str_has_prefix(url, root))
        return g_strdup(url);
    return g_strconcat("https://", url + strlen(root), NULL);
}

static bool is_worth_repeating(const WyHttpReply *reply)
{
    bool asks_to_wait = reply->retry_after_s && (reply->status == 403 || reply->status == 429);
    bool is_passing = reply->status >= 502 && reply->status <= 504;
    return (asks_to_wait || is_passing) && reply->retry_after_s <= MAX_WAIT_S;
}

WyHttpReply *wy_remote_get(WyHttpRequest request, const char *etag, GError **error)
{
    g_autoptr(GPtrArray) headers = wy_strings_new();
    if (etag)
        wy_strings_addf(headers, "If-None-Match: %s", etag);
    request.headers = headers;
    request.compressed = true;
    WyHttpReply *reply = wy_http_send(&request, error);
    for (int tries = 1; reply && tries < TRIES && is_worth_repeating(reply); tries++) {
        g_usleep((gulong)MAX(reply->retry_after_s * G_USEC_PER_SEC, G_USEC_PER_SEC / 4));
        wy_http_reply_free(reply);
        reply = wy_http_send(&request, error);
    }
    return reply;
}

void wy_remote_refused(const WyHttpReply *reply, GError **error)
{
    g_autofree char *shown = wy_url_public(reply->url);
    wy_error_set(error, reply->status == 404 ? WY_ERROR_NOT_FOUND : WY_ERROR_FAILED,
                 "%s answers with status %ld", shown, reply->status);
}
