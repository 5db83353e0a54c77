/*
 * A worker's Job and Secret. Unless it mounts a host path, the pod meets the restricted standard.
 */
#include "private.h"

#define DEFAULT_USER 1000
#define HOME_FOLDER "/cache"
#define TOKEN_KEY "token"
#define GPU_RESOURCE "nvidia.com/gpu"
/* The pool deletes a Job that has ended. This is for when the coordinator has gone. */
#define KEEP_FINISHED_S 3600

static json_t *object_of(GHashTable *map)
{
    json_t *object = json_object();
    g_autoptr(GPtrArray) keys = wy_map_keys(map);
    WY_EACH (const char, key, keys)
        json_object_set_new(object, key, wy_json_string(g_hash_table_lookup(map, key)));
    return object;
}

/* Kubernetes would expand $(NAME) in a command or a variable. */
static json_t *literal(const char *text)
{
    g_autofree char *escaped = wy_replace(text, "$", "$$");
    return wy_json_string(escaped);
}

static json_t *command_of(const WyPoolConfig *config, const GPtrArray *arguments)
{
    json_t *words =
        json_pack("[o]", literal(config->program ? config->program : "wheelyard-worker"));
    WY_EACH (const char, word, arguments)
        json_array_append_new(words, literal(word));
    return words;
}

/* wheelyard's cache and uv's are both under HOME, so that uv can link files between them. */
static json_t *variables_of(const WyPoolConfig *config, const char *secret)
{
    json_t *list = json_pack("[{ss s{s{ss ss}}}]", "name", "WHEELYARD_WORKER_TOKEN", "valueFrom",
                             "secretKeyRef", "name", secret, "key", TOKEN_KEY);
    if (!g_hash_table_contains(config->env, "HOME"))
        json_array_append_new(list, json_pack("{ss ss}", "name", "HOME", "value", HOME_FOLDER));
    g_autoptr(GPtrArray) names = wy_map_keys(config->env);
    WY_EACH (const char, name, names)
        json_array_append_new(list, json_pack("{ss so}", "name", name, "value",
                                              literal(g_hash_table_lookup(config->env, name))));
    return list;
}

/* A worker starts as many compilers as its limits allow, and with none it would fill the node. */
static json_t *resources_of(const WyPoolConfig *config)
{
    json_t *requests = object_of(config->resources.requests);
    json_t *limits = object_of(config->resources.limits);
    for (const char *const *name = (const char *[]){"cpu", "memory", NULL}; *name; name++)
        if (!json_object_get(limits, *name) && json_object_get(requests, *name))
            json_object_set(limits, *name, json_object_get(requests, *name));
    if (config->gpus)
        json_object_set_new(limits, GPU_RESOURCE, json_integer(config->gpus));
    return json_pack("{so so}", "requests", requests, "limits", limits);
}

static json_t *container_of(const WyPoolConfig *config, const char *name,
                            const GPtrArray *arguments)
{
    return json_pack("{ss ss so so so ss ss s[{ss ss}] s{sb s{s[s]}}}", "name", "worker", "image",
                     config->image, "command", command_of(config, arguments), "env",
                     variables_of(config, name), "resources", resources_of(config), "workingDir",
                     HOME_FOLDER, "terminationMessagePolicy", "FallbackToLogsOnError",
                     "volumeMounts", "name", "cache", "mountPath", HOME_FOLDER, "securityContext",
                     "allowPrivilegeEscalation", false, "capabilities", "drop", "ALL");
}

static json_t *volume_of(const WyCacheVolume *volume)
{
    if (volume->claim)
        return json_pack("{ss s{ss}}", "name", "cache", "persistentVolumeClaim", "claimName",
                         volume->claim);
    if (volume->host_path)
        return json_pack("{ss s{ss ss}}", "name", "cache", "hostPath", "path", volume->host_path,
                         "type", "Directory");
    return json_pack("{ss s{}}", "name", "cache", "emptyDir");
}

static json_t *tolerations_of(const WyPoolConfig *config)
{
    json_t *list = json_array();
    WY_EACH (const WyToleration, toleration, config->tolerations)
        json_array_append_new(
            list, json_pack("{ss* ss* ss* ss* so*}", "key", toleration->key, "operator",
                            toleration->operator, "value", toleration->value, "effect",
                            toleration->effect, "tolerationSeconds",
                            toleration->seconds ? json_integer(toleration->seconds) : NULL));
    return list;
}

static json_t *pull_secrets_of(const WyPoolConfig *config)
{
    json_t *list = json_array();
    WY_EACH (const char, name, config->image_pull_secrets)
        json_array_append_new(list, json_pack("{ss}", "name", name));
    return list;
}

static json_t *security_of(const WyPoolConfig *config)
{
    json_int_t user = config->user ? config->user : DEFAULT_USER;
    return json_pack("{sb sI sI sI ss s{ss}}", "runAsNonRoot", true, "runAsUser", user,
                     "runAsGroup", user, "fsGroup", user, "fsGroupChangePolicy", "OnRootMismatch",
                     "seccompProfile", "type", "RuntimeDefault");
}

static json_t *pod_spec_of(const WyPoolConfig *config, const char *name, const GPtrArray *arguments)
{
    json_t *spec = json_pack(
        "{s[o] s[o] so so so so ss* ss* ss}", "containers", container_of(config, name, arguments),
        "volumes", volume_of(&config->cache_volume), "nodeSelector",
        object_of(config->node_selector), "tolerations", tolerations_of(config), "imagePullSecrets",
        pull_secrets_of(config), "securityContext", security_of(config), "priorityClassName",
        config->priority_class, "runtimeClassName", config->runtime_class, "restartPolicy",
        "Never");
    /* A build runs the package's own code, which has no business with the cluster. */
    json_object_set_new(spec, "automountServiceAccountToken", json_false());
    json_object_set_new(spec, "enableServiceLinks", json_false());
    /* The pod's pause process is then number 1, and reaps what a killed build leaves. */
    json_object_set_new(spec, "shareProcessNamespace", json_true());
    return spec;
}

json_t *wy_kube_job_manifest(const WyCluster *cluster, const char *worker,
                             const GPtrArray *arguments)
{
    g_autofree char *name = g_strconcat("wheelyard-", worker, NULL);
    g_autoptr(json_t) labels =
        json_pack("{ss ss ss ss}", "app.kubernetes.io/managed-by", "wheelyard", WY_KUBE_FARM_LABEL,
                  cluster->host->farm, WY_KUBE_POOL_LABEL, cluster->config->name,
                  WY_KUBE_WORKER_LABEL, worker);
    json_t *pod = json_pack("{s{sO} so}", "metadata", "labels", labels, "spec",
                            pod_spec_of(cluster->config, name, arguments));
    /* It gets no second pod: the pool decides whether another worker is wanted. */
    return json_pack("{ss ss s{ss sO} s{si si so}}", "apiVersion", "batch/v1", "kind", "Job",
                     "metadata", "name", name, "labels", labels, "spec", "backoffLimit", 0,
                     "ttlSecondsAfterFinished", KEEP_FINISHED_S, "template", pod);
}

json_t *wy_kube_secret_manifest(const json_t *job, const char *token)
{
    const json_t *metadata = json_object_get(job, "metadata");
    const char *name = wy_json_get_string(metadata, "name");
    json_t *owner = json_pack("{ss ss ss? ss?}", "apiVersion", "batch/v1", "kind", "Job", "name",
                              name, "uid", wy_json_get_string(metadata, "uid"));
    return json_pack("{ss ss s{ss? sO? s[o]} sb s{ss}}", "apiVersion", "v1", "kind", "Secret",
                     "metadata", "name", name, "labels", json_object_get(metadata, "labels"),
                     "ownerReferences", owner, "immutable", true, "stringData", TOKEN_KEY, token);
}
