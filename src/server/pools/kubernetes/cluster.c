/*
 * Kubernetes, through its API server. Each request of the pool runs on a thread of its own, which
 * touches nothing but that request. The chart's Role must allow what this file asks, and no more.
 */
#include "private.h"

#define STRICTLY "?fieldValidation=Strict"

typedef struct Kubernetes Kubernetes;
typedef bool Request(Kubernetes *kube, GError **error);

struct Kubernetes {
    WyCluster base;
    WyKubeClient client;
    uv_async_t finished;
    int cancelled;

    /* The request that runs, with what it takes and gives. */
    GThread *thread;
    Request *request;
    json_t *manifest;
    char *token;
    GPtrArray *ids, *jobs;
    GError *error;
};

/* On the thread. */

static json_t *list(const Kubernetes *kube, const char *resource, const char *selector,
                    const char *value, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(value, NULL, false);
    g_autofree char *query = g_strdup_printf("?%s=%s", selector, escaped);
    g_autoptr(json_t) reply = wy_kube_request(&kube->client, "GET", resource, query, NULL, error);
    if (reply && !json_is_array(json_object_get(reply, "items")))
        return wy_fail_null(error, WY_ERROR_FAILED, "Kubernetes gave no list of %s", resource);
    return g_steal_pointer(&reply);
}

/* Only an event tells of a quota that refuses the pod, or of a volume that does not mount. */
static char *find_warning(const Kubernetes *kube, const json_t *object)
{
    const char *uid = wy_json_get_string(json_object_get(object, "metadata"), "uid");
    g_autofree char *fields =
        g_strconcat("type=Warning,reason!=FailedScheduling,involvedObject.uid=", uid, NULL);
    g_autoptr(json_t) events = list(kube, "events", "fieldSelector", fields, NULL);
    const char *message = wy_kube_last_event(events);
    return message ? g_strconcat("a pod cannot start: ", message, NULL) : NULL;
}

/* The Jobs come first, so that a pod is never older news than its Job. */
static bool list_jobs(Kubernetes *kube, GError **error)
{
    g_autofree char *farm = g_strconcat(WY_KUBE_FARM_LABEL "=", kube->base.host->farm, NULL);
    g_autoptr(json_t) jobs = list(kube, "jobs", "labelSelector", farm, error);
    g_autoptr(json_t) pods = jobs ? list(kube, "pods", "labelSelector", farm, error) : NULL;
    if (!pods)
        return false;
    kube->jobs = wy_record_list(&wy_cluster_job_type);
    bool asked = false;
    const json_t *items = json_object_get(jobs, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i), *pod = wy_kube_pod_of(item, pods);
        WyClusterJob *job = wy_kube_job_read(item, pod);
        if (!job)
            continue;
        g_ptr_array_add(kube->jobs, job);
        if (asked || job->state != WY_CLUSTER_JOB_PENDING || job->problem ||
            !g_str_equal(job->pool, kube->base.config->name))
            continue;
        job->problem = find_warning(kube, pod ? pod : item);
        asked = true;
    }
    return true;
}

static bool delete_job(const Kubernetes *kube, const char *name, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *escaped = g_uri_escape_string(name, NULL, false);
    /* By default, a Job would leave its pod and its Secret behind. */
    g_autofree char *rest = g_strdup_printf("/%s?propagationPolicy=Background", escaped);
    g_autoptr(json_t) reply =
        wy_kube_request(&kube->client, "DELETE", "jobs", rest, NULL, &problem);
    if (reply || problem->code == WY_ERROR_NOT_FOUND)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool delete_jobs(Kubernetes *kube, GError **error)
{
    WY_EACH (const char, name, kube->ids)
        if (!delete_job(kube, name, error))
            return false;
    return true;
}

/* The Secret comes second so that the Job can own it: we need no right to read or delete any. */
static bool create_job(Kubernetes *kube, GError **error)
{
    const WyKubeClient *client = &kube->client;
    g_autoptr(json_t) job =
        wy_kube_request(client, "POST", "jobs", STRICTLY, kube->manifest, error);
    if (!job)
        return false;
    g_autoptr(json_t) secret = wy_kube_secret_manifest(job, kube->token);
    g_autoptr(json_t) reply = wy_kube_request(client, "POST", "secrets", STRICTLY, secret, error);
    if (!reply)
        delete_job(kube, wy_json_get_string(json_object_get(kube->manifest, "metadata"), "name"),
                   NULL);
    return reply;
}

static void *run_request(void *pointer)
{
    Kubernetes *kube = pointer;
    g_autoptr(WyKubeAccess) access = wy_kube_access_find(kube->base.config, &kube->error);
    if ((kube->client.access = access))
        kube->request(kube, &kube->error);
    uv_async_send(&kube->finished);
    return NULL;
}

/* On the loop. */

static void send_request(Kubernetes *kube, Request *request)
{
    kube->request = request;
    kube->thread = g_thread_new("kubernetes", run_request, kube);
}

static void await_request(Kubernetes *kube)
{
    if (kube->thread)
        g_thread_join(g_steal_pointer(&kube->thread));
    g_clear_pointer(&kube->manifest, json_decref);
    g_clear_pointer(&kube->token, g_free);
    g_ptr_array_set_size(kube->ids, 0);
}

static void on_finished(uv_async_t *finished)
{
    Kubernetes *kube = finished->data;
    await_request(kube);
    g_autoptr(GPtrArray) jobs = g_steal_pointer(&kube->jobs);
    g_autoptr(GError) error = g_steal_pointer(&kube->error);
    kube->base.done(kube->base.context, jobs, error ? error->message : NULL);
}

static void kube_list(WyCluster *cluster)
{
    send_request((Kubernetes *)cluster, list_jobs);
}

static void kube_start(WyCluster *cluster, const char *worker, const GPtrArray *arguments,
                       const char *token)
{
    Kubernetes *kube = (Kubernetes *)cluster;
    kube->manifest = wy_kube_job_manifest(cluster, worker, arguments);
    kube->token = g_strdup(token);
    send_request(kube, create_job);
}

static void kube_remove(WyCluster *cluster, const GPtrArray *ids)
{
    Kubernetes *kube = (Kubernetes *)cluster;
    wy_strings_extend(kube->ids, ids);
    send_request(kube, delete_jobs);
}

static WyCluster *kube_open(const WyCluster *base)
{
    Kubernetes *kube = g_new(Kubernetes, 1);
    *kube = (Kubernetes){*base,
                         {.session = wy_http_session_new(), .cancelled = &kube->cancelled},
                         .ids = wy_strings_new()};
    uv_async_init(base->host->loop, &kube->finished, on_finished);
    kube->finished.data = kube;
    return &kube->base;
}

static void kube_stop(WyCluster *cluster)
{
    Kubernetes *kube = (Kubernetes *)cluster;
    g_atomic_int_set(&kube->cancelled, true);
    await_request(kube);
    uv_close((uv_handle_t *)&kube->finished, NULL);
}

static void kube_free(WyCluster *cluster)
{
    Kubernetes *kube = (Kubernetes *)cluster;
    wy_http_session_free(kube->client.session);
    g_clear_pointer(&kube->jobs, g_ptr_array_unref);
    g_clear_error(&kube->error);
    g_ptr_array_unref(kube->ids);
    g_free(kube);
}

const WyClusterKind wy_kubernetes_cluster = {
    .name = "Kubernetes",
    .lists_ended_jobs = true,
    .open = kube_open,
    .stop = kube_stop,
    .free = kube_free,
    .list = kube_list,
    .start = kube_start,
    .remove = kube_remove,
};
