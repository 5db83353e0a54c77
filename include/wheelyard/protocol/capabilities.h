/* What a worker can do, what a job needs of it, and how well the two fit. */
#pragma once

#include "wheelyard/protocol/job.h"
#include "wheelyard/util/base/limits.h"

/* A worker with less free disk than this is given nothing. */
#define WY_MIN_DISK_BYTES WY_GIB

typedef struct {
    char *name, *capability;
    int64_t memory;
} WyWorkerGpu;
WY_DECLARE_RECORD(WyWorkerGpu, wy_worker_gpu);

/* Amounts are in bytes, and are 0 where they are not known. */
typedef struct {
    char *name;
    char *instance; /* new with every start of the process */
    bool local;     /* it is the coordinator itself, and does the stages that are not remote */
    bool sole;      /* it is the one worker of a `wheelyard build` */
    int64_t slots;  /* for each stage, so that a smoke test never waits behind a build */
    bool smoke_only;
    GPtrArray *labels;   /* words of its owner's choice, which a matrix may ask for */
    GPtrArray *projects; /* all that it works for; with none, any */
    bool ending;         /* its deadline is near, so it takes no new job */

    char *os, *glibc, *cpu, *image;
    int64_t cores, memory, disk;
    GPtrArray *gpus; /* WyWorkerGpu */
    char *driver;

    GPtrArray *toolkits;    /* the CUDA versions that it has installed */
    bool fetches_toolkits;  /* and those that are on the package index */
    bool has_conda;         /* and those of conda-forge */
    bool fetches_compilers; /* it builds against a sysroot, whatever its own glibc */
    GPtrArray *torch_sources;
    WyBuildConfig *only; /* with an installed Python, the one configuration that it can do */

    char *compile_cache; /* names its cache of compiles, which others may share; NULL for none */
    GPtrArray *warm;     /* the ids of the cells whose environments it has at hand */
} WyCapabilities;
WY_DECLARE_RECORD(WyCapabilities, wy_capabilities);

typedef struct {
    WyStage stage;
    WyBuildConfig target; /* the cell's configuration */
    char *toolkit;        /* an exact version; NULL for any of the cell's major version */
    bool gpu;             /* it needs a GPU that can run `gpu_code` */
    WyGpuCode *gpu_code;  /* without `gpu`, it would like one; NULL if a GPU is of no use */
    char *glibc;          /* a build would like this one or an older; a smoke test needs a newer */
    GPtrArray *labels;    /* the worker must have every one */
    char *project;

    char *family;            /* its cache group: builds that share most of their compiles */
    int64_t seconds, memory; /* what it is expected to take; the memory of one compile job */
} WyJobRequirements;
WY_DECLARE_RECORD(WyJobRequirements, wy_job_requirements);

/* The first thing that a worker lacks for a job, from the most basic to nothing at all. */
typedef enum {
    WY_LACKS_PLACE, /* one is the coordinator's and the other is not */
    WY_LACKS_PROJECT,
    WY_LACKS_OS,
    WY_LACKS_BUILDS,
    WY_LACKS_LABEL,
    WY_LACKS_BUILD_CONFIG,
    WY_LACKS_TORCH_SOURCE,
    WY_LACKS_TOOLKIT,
    WY_LACKS_GLIBC,
    WY_LACKS_GPU,
    WY_LACKS_SUITED_GPU,
    WY_LACKS_DISK,
    WY_LACKS_TIME,
    WY_LACKS_NOTHING,
} WyLack;

WyLack wy_capabilities_lack(const WyCapabilities *capabilities,
                            const WyJobRequirements *requirements);
/* The sentence "no worker ...", for when this worker comes closest to fitting. */
char *wy_capabilities_describe_lack(const WyCapabilities *capabilities,
                                    const WyJobRequirements *requirements);

/* How much the worker has of what the job would like but can do without; at most WY_BEST_FIT. */
int wy_capabilities_fit(const WyCapabilities *capabilities, const WyJobRequirements *requirements);
#define WY_BEST_FIT 7
