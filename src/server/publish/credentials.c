/* Reads a target's credentials, and keeps them out of messages. */
#include "backend.h"

#include "wheelyard/util/base/text_file.h"

#include <string.h>

#define SHORTEST_SECRET 4 /* hiding a shorter one would only garble messages */

char *wy_secret_variable(const char *source)
{
    return source ? wy_capture("^env:\\s*(.*)", source) : NULL;
}

/* Secrets are read for each sync, so one that is renewed in its file needs no restart. */
bool wy_secret_read(const char *key, const char *source, char **value, GError **error)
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
    return wy_secret_read("user", sync->target->user, &sync->user, error) &&
           wy_secret_read("secret", sync->target->secret, &sync->secret, error) &&
           wy_secret_read("session_token", sync->target->session_token, &sync->session_token,
                          error);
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
