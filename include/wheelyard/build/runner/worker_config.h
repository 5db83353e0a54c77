/* A worker's settings, from a file and from flags. See workers/worker.yaml. */
#pragma once

#include "wheelyard/protocol/capabilities.h"

typedef struct {
    char *coordinator; /* HOST:PORT */
    char *name;
    int64_t slots;
    char *python;        /* an installed interpreter with torch; the worker then needs no network */
    GPtrArray *toolkits; /* folders of installed CUDA toolkits */
    char *torch_index;
    GHashTable *torch_sources; /* by name: the URL of an index, or a folder of wheels */
    char *cuda_redist;         /* a mirror of NVIDIA's redistributable archives */
    bool no_cache;             /* compile without ccache */
    GHashTable *env;           /* further variables for builds and smoke tests */

    char *token_file;
    bool smoke_only;
    GPtrArray *labels;
    GPtrArray *projects;       /* all that it works for; with none, any */
    char *image, *engine;      /* a container for every attempt, and the program that runs it */
    GPtrArray *engine_options; /* for its `run` */
    int64_t idle_exit;         /* seconds without work after which it exits; 0 for never */
    int64_t deadline;          /* seconds from its start by which it has exited; 0 for none */
    int64_t max_cache;         /* bytes; 0 for no limit */
} WyWorkerConfig;
WY_DECLARE_RECORD(WyWorkerConfig, wy_worker_config);

/* The flags that `wheelyard-worker` and `wheelyard build` share. Zero it before parsing. */
typedef struct {
    char *config, *name, *python, *torch_index, *image;
    GStrv toolkits;
    int slots;
    gboolean no_cache;
    GOptionEntry entries[9];
} WyWorkerFlags;

const GOptionEntry *wy_worker_flags_entries(WyWorkerFlags *flags);
void wy_worker_flags_clear(WyWorkerFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyWorkerFlags, wy_worker_flags_clear)

/* The file that --config names, with the other flags over it. */
WyWorkerConfig *wy_worker_config_from_flags(const WyWorkerFlags *flags, GError **error);
