/* What all targets that speak HTTP share: rate limits and error messages. */
#include "../backend.h"

#include <string.h>

#define DEFAULT_QUIET_S 60
#define MAX_QUIET_S (INT64_C(24) * 3600)

static bool is_rate_limit(const WyHttpReply *reply)
{
    return reply->status == 429 || (reply->status >= 400 && reply->retry_after_s) ||
           (reply->status == 403 && wy_matches("(?i)rate limit", reply->body->str));
}

/* How long the target asks to be left alone. Even a successful reply may use up the limit. */
static int64_t quiet_seconds(const WyHttpReply *reply)
{
    const char *left = g_hash_table_lookup(reply->headers, "x-ratelimit-remaining");
    const char *reset = g_hash_table_lookup(reply->headers, "x-ratelimit-reset");
    if (reply->status >= 400 && reply->retry_after_s)
        return reply->retry_after_s;
    if (wy_equal(left, "0") && reset)
        return (int64_t)MIN(g_ascii_strtoull(reset, NULL, 10), G_MAXINT64 / 2) + 1 -
               wy_store_now() / 1000;
    return is_rate_limit(reply) ? DEFAULT_QUIET_S : 0;
}

WyHttpReply *wy_sync_request(WySync *sync, WyHttpRequest request, GError **error)
{
    if (sync->progress.quiet_until > wy_store_now())
        return wy_fail_null(error, WY_ERROR_BUSY, "its rate limit is spent");
    /* Only the label of a yank is patched. */
    if (request.method && !g_str_equal(request.method, "GET") &&
        !wy_pace_write(sync, g_str_equal(request.method, "PATCH"), error))
        return NULL;
    request.session = sync->session;
    g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
    if (!reply)
        return NULL;
    int64_t quiet = quiet_seconds(reply);
    if (quiet > 0)
        sync->progress.quiet_until = wy_store_now() + 1000 * MIN(quiet, MAX_QUIET_S);
    if (is_rate_limit(reply))
        return wy_fail_null(error, WY_ERROR_BUSY, "it asks for a pause, with status %ld",
                            reply->status);
    return g_steal_pointer(&reply);
}

/* An error page is seldom well formed, so no XML parser would read it. */
static char *text_of_html(const char *html)
{
    g_autofree char *part = wy_capture("(?s)<pre>(.*?)</", html);
    return wy_substitute("(?s)<head>.*?</head>|<[^<>]*>", part ? part : html, " ");
}

/* A refusal comes as JSON, as S3's XML or as an HTML page. */
static char *error_message_of(const WyHttpReply *reply)
{
    const char *body = reply->body->str;
    g_autoptr(json_t) json = wy_json_parse(body, reply->body->len, NULL);
    const json_t *detail = json_array_get(json_object_get(json, "errors"), 0);
    const char *words = wy_json_get_string(detail, "message");
    if (wy_json_get_string(json, "message"))
        return g_strjoin(": ", wy_json_get_string(json, "message"),
                         words ? words : wy_json_get_string(detail, "code"), NULL);
    g_autoptr(GPtrArray) xml = wy_xml_elements(reply->body);
    const char *message = wy_xml_text(xml, "Message");
    g_autofree char *text = message ? g_strdup(message) : text_of_html(body);
    return g_strstrip(wy_substitute("\\s+", text, " "));
}

bool wy_sync_check_reply(const WyHttpReply *reply, const char *what, const char *refusals,
                         GError **error)
{
    if (!reply || reply->status / 100 == 2)
        return reply;
    g_autofree char *status = g_strdup_printf("%ld", reply->status);
    g_autofree char *message = error_message_of(reply);
    g_set_error(error, strstr(refusals, status) ? WY_REFUSAL : WY_ERROR, WY_ERROR_FAILED,
                "cannot %s: status %s%s%s%s", what, status,
                wy_matches("^40[13]", status) ? " (check its credentials and rights)" : "",
                *message ? ": " : "", message);
    return false;
}

char *wy_sync_digest(WyHttpReply *reply, GError **error)
{
    g_autoptr(WyHttpReply) owned = reply;
    return wy_sync_check_reply(owned, "read a file back", "", error)
               ? g_steal_pointer(&owned->sha256)
               : NULL;
}
