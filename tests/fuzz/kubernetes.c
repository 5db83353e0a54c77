/* Takes text as a kubeconfig, and as an API server's list whose items are Jobs, pods and events. */
#include "target.h"

#include "../../src/server/pools/kubernetes/private.h"

/* A kubeconfig may name files, and a fuzzer must not have any read. */
static bool names_a_file(const WyYaml *node)
{
    for (const char *const *key = (const char *[]){"tokenfile", "certificate_authority",
                                                   "client_certificate", "client_key", NULL};
         *key; key++)
        if (wy_yaml_get(node, *key))
            return true;
    for (guint i = 0; node->items && i < node->items->len; i++)
        if (names_a_file(node->items->pdata[i]))
            return true;
    return false;
}

static void read_kubeconfig(const char *text, size_t size)
{
    g_autoptr(WyYaml) file = wy_yaml_parse("config", text, size, NULL);
    if (!file || names_a_file(file))
        return;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, file);
    g_autoptr(GError) error = NULL;
    g_autoptr(WyKubeAccess) access = wy_kube_access_read(files, NULL, &error);
    g_assert_true(!access != !error);
    if (access && (access->token || access->key))
        g_assert_true(wy_matches("(?i)^https:", access->server));
}

static void read_list(const char *text, size_t size)
{
    g_autoptr(json_t) list = wy_json_parse(text, size, NULL);
    const json_t *items = json_object_get(list, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        g_autoptr(WyClusterJob) job = wy_kube_job_read(item, wy_kube_pod_of(item, list));
        g_assert_true(!job || (job->id && job->worker && job->pool));
        g_autoptr(json_t) secret = wy_kube_secret_manifest(item, "token");
        g_assert_nonnull(secret);
    }
    wy_kube_last_event(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_kubeconfig(size ? (const char *)data : "", size);
    read_list(size ? (const char *)data : "", size);
    return 0;
}
