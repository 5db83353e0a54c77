/* What the files of the Kubernetes pool share. Each uses only those that come before it here. */
#pragma once

#include "../cluster.h"
#include "wheelyard/util/net/http.h"

/* The labels of every Job, pod and Secret. */
#define WY_KUBE_FARM_LABEL "wheelyard/farm"
#define WY_KUBE_POOL_LABEL "wheelyard/pool"
#define WY_KUBE_WORKER_LABEL "wheelyard/worker"

/* kubeconfig.c */

typedef struct {
    char *server, *namespace, *proxy;
    char *authorities; /* PEM; NULL for the system's */
    bool unverified;
    char *token;
    char *certificate, *key; /* PEM */
} WyKubeAccess;
WY_DECLARE_RECORD(WyKubeAccess, wy_kube_access);

/* From the pool's kubeconfig; else KUBECONFIG, the pod's service account or ~/.kube/config. */
WyKubeAccess *wy_kube_access_find(const WyPoolConfig *config, GError **error);
/* From parsed kubeconfigs, of which the first to name a thing wins. `context` may be NULL. */
WyKubeAccess *wy_kube_access_read(const GPtrArray *files, const char *context, GError **error);

/* client.c */

typedef struct {
    WyKubeAccess *access;
    WyHttpSession *session;
    const int *cancelled; /* another thread may set it */
} WyKubeClient;

/*
 * Waits for the reply. `resource` is jobs, pods, secrets or events, in the access's namespace, and
 * `rest` follows it in the URL. `body` may be NULL. Status 404 is WY_ERROR_NOT_FOUND.
 */
json_t *wy_kube_request(const WyKubeClient *client, const char *method, const char *resource,
                        const char *rest, const json_t *body, GError **error);

/* manifests.c */

json_t *wy_kube_job_manifest(const WyCluster *cluster, const char *worker,
                             const GPtrArray *arguments);
/* The Job as the server returned it owns the Secret, so Kubernetes deletes the two together. */
json_t *wy_kube_secret_manifest(const json_t *job, const char *token);

/* job_status.c */

/* The pod of a Job among a PodList, or NULL. */
const json_t *wy_kube_pod_of(const json_t *job, const json_t *pods);
/* NULL unless it is a worker's Job. `pod` may be NULL. */
WyClusterJob *wy_kube_job_read(const json_t *job, const json_t *pod);
/* The newest message of an EventList, or NULL. */
const char *wy_kube_last_event(const json_t *events);
