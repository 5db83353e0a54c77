/* A pool's settings, as coordinator.yaml gives them. */
#pragma once

#include "wheelyard/util/formats/yaml.h"

typedef enum { WY_POOL_SLURM, WY_POOL_KUBERNETES } WyPoolKind;

/* Both map the name of a resource, such as cpu, to a quantity as Kubernetes writes it. */
typedef struct {
    GHashTable *requests, *limits;
} WyPodResources;

typedef struct {
    char *key, *operator, * value, *effect;
    int64_t seconds; /* 0 for ever */
} WyToleration;
WY_DECLARE_RECORD(WyToleration, wy_toleration);

/* At most one is set. With neither, each pod starts with an empty cache. */
typedef struct {
    char *claim, *host_path;
} WyCacheVolume;

typedef struct {
    char *name;
    WyPoolKind kind;
    int64_t max_workers;
    char *program;           /* wheelyard-worker, as the nodes or the image have it */
    GPtrArray *options;      /* the worker's */
    int64_t idle_exit, poll; /* seconds */

    /* Slurm. */
    GPtrArray *sbatch; /* its options */
    GPtrArray *setup;  /* lines of shell, run on the node before the worker */

    /* Kubernetes. */
    char *kubeconfig, *context, *namespace;
    char *image;
    GPtrArray *image_pull_secrets;
    WyPodResources resources;
    int64_t gpus; /* with any, its workers take only smoke tests */
    GHashTable *node_selector;
    GPtrArray *tolerations; /* WyToleration */
    WyCacheVolume cache_volume;
    GHashTable *env;
    char *priority_class, *runtime_class;
    int64_t user;
} WyPoolConfig;
WY_DECLARE_RECORD(WyPoolConfig, wy_pool_config);

/* Checks what was read from `list`, and makes its paths independent of that file's folder. */
bool wy_pool_configs_check(GPtrArray *pools, const WyYaml *list, GError **error);
