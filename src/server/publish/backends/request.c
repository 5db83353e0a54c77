/* What all targets that speak HTTP share: secrets, rate limits and the words of errors. */
#include "../backend.h"

#include "wheelyard/util/base/text_file.h"

#include <string.h>

#define DEFAULT_QUIET_S 60
#define MAX_QUIET_S (INT64_C(24) * 3600)
#define SHORTEST_SECRET 4 /* hiding a shorter one would only garble messages */

char *wy_secret_variable(const char *source)
{
    return source ? wy_capture("^env:\\s*(.*)", source) : NULL;
}

/* Secrets are read for each sync, so one that is renewed in its file needs no restart. */
static bool read_secret(const char *key, const char *source, char **value, GError **error)
{
    if (!source)
        return true;
    g_autofree char *variable = wy_secret_variable(source);
    g_autofree char *path = wy_capture("^file:(.*)", source);
    g_autoptr(GString) file =
        path ? wy_text_file_read(path, path, WY_MAX_SECRET_BYTES, error) : NULL;
    const char *text = variable ? g_getenv(variable) : path ? (file ? file->str : NULL) : source;
    if (!text)
        return variable && wy_fail(error, WY_ERROR_INPUT,
                                   "\"%s\" names the variable %s, which is not set", key, variable);
    *value = g_strstrip(g_strdup(text));
    return wy_matches("^[^[:cntrl:]]+\\z", *value) ||
           wy_fail(error, WY_ERROR_INPUT, "\"%s\" must be one line that is not empty", key);
}

bool wy_sync_read_secrets(WySync *sync, GError **error)
{
    return read_secret("user", sync->target->user, &sync->user, error) &&
           read_secret("secret", sync->target->secret, &sync->secret, error) &&
           read_secret("session_token", sync->target->session_token, &sync->session_token, error);
}

/* A server may quote the request that it refuses. */
char *wy_sync_redact(const WySync *sync, const char *text)
{
    g_autofree char *pair =
        sync->user && sync->secret ? g_strjoin(":", sync->user, sync->secret, NULL) : NULL;
    g_autofree char *basic = pair ? g_base64_encode((guchar *)pair, strlen(pair)) : NULL;
    const char *const secrets[] = {basic, sync->secret, sync->session_token};
    g_autofree char *clean = wy_text_redact(text);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        if (secrets[i] && strlen(secrets[i]) >= SHORTEST_SECRET)
            wy_take(&clean, wy_replace(clean, secrets[i], "[secret]"));
    return wy_text_one_line(clean);
}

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

/* The gist of a refusal, which comes as JSON, as S3's XML or as a page for people. */
static char *error_message_of(const WyHttpReply *reply)
{
    const char *body = reply->body->str;
    g_autoptr(json_t) json = wy_json_parse(body, reply->body->len, NULL);
    const json_t *detail = json_array_get(json_object_get(json, "errors"), 0);
    const char *words = wy_json_get_string(detail, "message");
    if (wy_json_get_string(json, "message"))
        return g_strjoin(": ", wy_json_get_string(json, "message"),
                         words ? words : wy_json_get_string(detail, "code"), NULL);
    g_autofree char *part = wy_capture("(?s)<(?:Message|pre)>(.*?)</", body);
    g_autofree char *bare = wy_substitute("(?s)<head>.*?</head>|<[^<>]*>", part ? part : body, " ");
    return g_strstrip(wy_substitute("\\s+", bare, " "));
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
