/*
 * Where the API server is, and who we are to it. Tokens expire, so this is read for each request.
 */
#include "private.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text_file.h"

#include <string.h>

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"
#define MAX_CREDENTIAL_BYTES WY_MIB

static const WyField wy_kube_access_fields[] = {
    WY_FIELD(WyKubeAccess, server),
    WY_FIELD(WyKubeAccess, namespace),
    WY_FIELD(WyKubeAccess, proxy),
    WY_FIELD(WyKubeAccess, authorities),
    WY_FIELD(WyKubeAccess, unverified),
    WY_FIELD(WyKubeAccess, token),
    WY_FIELD(WyKubeAccess, certificate),
    WY_FIELD(WyKubeAccess, key),
    {0},
};
WY_DEFINE_RECORD(WyKubeAccess, wy_kube_access);

static bool read_file(const char *path, char **text, GError **error)
{
    g_autoptr(GString) file = wy_text_file_read(path, path, MAX_CREDENTIAL_BYTES, error);
    if (file)
        wy_set(text, g_strstrip(file->str));
    return file;
}

static WyKubeAccess *from_service_account(const char *host, GError **error)
{
    const char *port = g_getenv("KUBERNETES_SERVICE_PORT");
    g_autoptr(WyKubeAccess) access = wy_kube_access_new();
    wy_setf(&access->server, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host,
            port ? port : "443");
    access->proxy = g_strdup(""); /* one that is set for git cannot reach a cluster's own address */
    bool read = read_file(SERVICE_ACCOUNT "token", &access->token, error) &&
                read_file(SERVICE_ACCOUNT "ca.crt", &access->authorities, error) &&
                read_file(SERVICE_ACCOUNT "namespace", &access->namespace, error);
    return read ? g_steal_pointer(&access) : NULL;
}

/* A kubeconfig. Its keys are given as wy_yaml_get() takes them: tokenFile is "tokenfile". */

static const char *text_at(const WyYaml *map, const char *key)
{
    const WyYaml *value = wy_yaml_get(map, key);
    return value && value->kind == WY_YAML_TEXT && *value->text ? value->text : NULL;
}

/* `kind` is cluster, user or context. */
static const WyYaml *find_entry(const GPtrArray *files, const char *kind, const char *name,
                                GError **error)
{
    g_autofree char *plural = g_strconcat(kind, "s", NULL);
    WY_EACH (const WyYaml, file, files) {
        const WyYaml *list = wy_yaml_get(file, plural);
        for (guint i = 0; list && i < wy_yaml_count(list); i++) {
            const WyYaml *item = wy_yaml_item(list, i), *entry = wy_yaml_get(item, kind);
            if (entry && name && wy_equal(text_at(item, "name"), name))
                return entry;
        }
    }
    return wy_fail_null(error, WY_ERROR_INPUT, "the kubeconfig has no %s called \"%s\"", kind,
                        name ? name : "");
}

/* A path is relative to the kubeconfig that gives it. */
static bool read_named_file(const WyYaml *entry, const char *key, char **text, GError **error)
{
    const char *name = text_at(entry, key);
    if (!name)
        return true;
    g_autofree char *file = g_canonicalize_filename(entry->file, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_canonicalize_filename(name, folder);
    return read_file(path, text, error);
}

static bool read_pem(const WyYaml *entry, const char *key, char **pem, GError **error)
{
    g_autofree char *data_key = g_strconcat(key, "_data", NULL);
    const char *data = text_at(entry, data_key);
    if (!data)
        return read_named_file(entry, key, pem, error);
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(data, &size);
    wy_take(pem, g_strndup((char *)bytes, size));
    return strstr(*pem, "-----BEGIN ") ||
           wy_yaml_fail(wy_yaml_get(entry, data_key), error, "this is not PEM in base64");
}

static bool read_cluster(const WyYaml *cluster, WyKubeAccess *access, GError **error)
{
    const char *server = text_at(cluster, "server"),
               *skip = text_at(cluster, "insecure_skip_tls_verify");
    if (!server || !wy_url_is_remote(server))
        return wy_yaml_fail(cluster, error, "this cluster needs a server, as https://HOST:PORT");
    if (text_at(cluster, "tls_server_name"))
        return wy_yaml_fail(cluster, error,
                            "tls-server-name is not supported; put that name in server");
    access->server = wy_substitute("/+$", server, "");
    const char *proxy = text_at(cluster, "proxy_url");
    bool on_loopback = wy_matches("^\\w+://(localhost|127\\.[\\d.]+|\\[::1\\])([:/]|$)", server);
    access->proxy = g_strdup(!proxy && on_loopback ? "" : proxy);
    access->unverified = wy_equal(skip, "true");
    return read_pem(cluster, "certificate_authority", &access->authorities, error);
}

static bool read_user(const WyYaml *user, WyKubeAccess *access, GError **error)
{
    if (text_at(user, "as"))
        return wy_yaml_fail(user, error,
                            "acting as another user is not supported; give that user's own token");
    access->token = g_strdup(text_at(user, "token"));
    if (!read_named_file(user, "tokenfile", &access->token, error) ||
        !read_pem(user, "client_certificate", &access->certificate, error) ||
        !read_pem(user, "client_key", &access->key, error))
        return false;
    return access->token || (access->certificate && access->key) ||
           wy_yaml_fail(user, error,
                        "this user has neither a token nor a client certificate and key, and no "
                        "login plugin is run; give it the token of a service account");
}

WyKubeAccess *wy_kube_access_read(const GPtrArray *files, const char *context, GError **error)
{
    WY_EACH (const WyYaml, file, files)
        context = context ? context : text_at(file, "current_context");
    if (!context)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "the kubeconfig has no current context; give the pool a context");
    const WyYaml *entry = find_entry(files, "context", context, error);
    const WyYaml *cluster =
        entry ? find_entry(files, "cluster", text_at(entry, "cluster"), error) : NULL;
    g_autoptr(WyKubeAccess) access = wy_kube_access_new();
    if (!cluster || !read_cluster(cluster, access, error))
        return NULL;
    const char *namespace = text_at(entry, "namespace");
    access->namespace = g_strdup(namespace ? namespace : "default");

    /* As with kubectl, no credential is sent in the clear. Such a server is `kubectl proxy`. */
    if (wy_matches("(?i)^http:", access->server))
        return g_steal_pointer(&access);
    const WyYaml *user = find_entry(files, "user", text_at(entry, "user"), error);
    return user && read_user(user, access, error) ? g_steal_pointer(&access) : NULL;
}

/* Of several files, those that are missing are passed over. */
static WyKubeAccess *from_files(const GPtrArray *paths, const char *context, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(wy_yaml_unref);
    WY_EACH (const char, path, paths) {
        if (paths->len > 1 && !wy_file_exists(path))
            continue;
        WyYaml *file = wy_yaml_load(path, error);
        if (!file)
            return NULL;
        g_ptr_array_add(files, file);
    }
    return wy_kube_access_read(files, context, error);
}

WyKubeAccess *wy_kube_access_find(const WyPoolConfig *config, GError **error)
{
    const char *listed = g_getenv("KUBECONFIG"), *host = g_getenv("KUBERNETES_SERVICE_HOST");
    g_autoptr(GPtrArray) paths = config->kubeconfig ? wy_strings_of(config->kubeconfig)
                                                    : wy_strings_split(listed ? listed : "", ":");
    bool in_cluster = paths->len == 0 && host && *host && !config->context;
    if (paths->len == 0)
        g_ptr_array_add(paths, wy_path(g_get_home_dir(), ".kube", "config"));
    WyKubeAccess *access =
        in_cluster ? from_service_account(host, error) : from_files(paths, config->context, error);
    if (access && config->namespace)
        wy_set(&access->namespace, config->namespace);
    return access;
}
