/* One request to the API server. */
#include "private.h"

#define REQUEST_TIMEOUT_S 60

static char *url_of(const WyKubeAccess *access, const char *resource, const char *rest)
{
    g_autofree char *namespace = g_uri_escape_string(access->namespace, NULL, false);
    return g_strdup_printf("%s/%s/namespaces/%s/%s%s", access->server,
                           g_str_equal(resource, "jobs") ? "apis/batch/v1" : "api/v1", namespace,
                           resource, rest);
}

json_t *wy_kube_request(const WyKubeClient *client, const char *method, const char *resource,
                        const char *rest, const json_t *body, GError **error)
{
    const WyKubeAccess *access = client->access;
    g_autofree char *url = url_of(access, resource, rest);
    g_autofree char *text = body ? wy_json_text(body) : NULL;
    const WyHttpRequest request = {.method = method,
                                   .url = url,
                                   .token = access->token,
                                   .accept = "application/json",
                                   .json = text,
                                   .session = client->session,
                                   .compressed = true,
                                   .authorities = access->authorities,
                                   .unverified = access->unverified,
                                   .certificate = access->certificate,
                                   .key = access->key,
                                   .proxy = access->proxy,
                                   .timeout_s = REQUEST_TIMEOUT_S,
                                   .cancelled = client->cancelled};
    g_autoptr(WyHttpReply) reply = wy_http_send(&request, error);
    if (!reply)
        return NULL;
    g_autoptr(json_t) json = wy_json_parse(reply->body->str, reply->body->len, NULL);
    if (reply->status / 100 == 2 && json_is_object(json))
        return g_steal_pointer(&json);

    const char *message = wy_json_get_string(json, "message");
    return wy_fail_null(error, reply->status == 404 ? WY_ERROR_NOT_FOUND : WY_ERROR_FAILED,
                        "Kubernetes answered %ld to %s %s: %s", reply->status, method, resource,
                        reply->status == 401
                            ? "the token or the certificate is wrong, or has expired"
                        : message ? message
                                  : "the reply is not that of an API server");
}
