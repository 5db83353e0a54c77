/* What a pool asks of Slurm or Kubernetes: to list, start and remove the jobs that run workers. */
#pragma once

#include "wheelyard/server/pools/pools.h"

typedef enum {
    WY_CLUSTER_JOB_PENDING,
    WY_CLUSTER_JOB_RUNNING,
    WY_CLUSTER_JOB_UNREACHABLE, /* the cluster has lost touch with its machine */
    WY_CLUSTER_JOB_EVICTED,     /* the cluster, or a person, has ended it */
    WY_CLUSTER_JOB_ENDED,
} WyClusterJobState;

typedef struct {
    char *id; /* the cluster's name for it */
    char *worker, *pool;
    WyClusterJobState state;
    char *problem; /* why it does not start, or why it failed; else NULL */
} WyClusterJob;
WY_DECLARE_RECORD(WyClusterJob, wy_cluster_job);

/* The start of each kind's own struct. */
typedef struct {
    const WyPoolHost *host;
    const WyPoolConfig *config;
    /* Ends each request, unless the cluster has been stopped. Only `list` gives `jobs`. */
    void (*done)(void *context, const GPtrArray *jobs, const char *problem);
    void *context;
} WyCluster;

typedef struct {
    const char *name;
    bool lists_ended_jobs; /* so a job that has left the list was deleted by somebody */

    WyCluster *(*open)(const WyCluster *base);
    void (*stop)(WyCluster *cluster);
    void (*free)(WyCluster *cluster);

    /* The requests, of which one runs at a time. `list` may give the farm's other pools' too. */
    void (*list)(WyCluster *cluster);
    void (*start)(WyCluster *cluster, const char *worker, const GPtrArray *arguments,
                  const char *token);
    void (*remove)(WyCluster *cluster, const GPtrArray *ids);

    /* What a job that has left the list had printed, once; NULL if it never ran. May be NULL. */
    char *(*take_output)(WyCluster *cluster, const char *worker);
} WyClusterKind;

extern const WyClusterKind wy_slurm_cluster, wy_kubernetes_cluster;

/* config.c. A pool's trouble is public, and a cluster may quote the settings that it refuses. */
void wy_pool_config_mask(const WyPoolConfig *config, char *text, size_t size);
