/* What a worker's stages are made of. All of it runs in an attempt's child. */
#pragma once

#include "wheelyard/build/runner/attempt.h"
#include "wheelyard/build/runner/worker_config.h"

/* Inside an attempt's folder. */
#define WY_WORKER_CONFIG "config.json"

/* For a program that is only asked a question, such as its version. */
#define WY_ASK_TIMEOUT_S 300

typedef struct {
    WyAttempt *attempt;
    const WyJobSpec *spec;
    WyResult *result;
    const WyWorkerConfig *config;
    const char *uv;

    /* The Python that the stage runs, and the few variables that it sees. */
    char *python;
    GHashTable *env;

    char *source;    /* build: the folder of setup.py or pyproject.toml */
    GPtrArray *held; /* WyLock, on each entry of the cache that the stage uses */
} WyStageContext;

bool wy_stage_build(WyStageContext *context, GError **error);
bool wy_stage_smoke(WyStageContext *context, GError **error);

bool wy_stage_is_windows(const WyStageContext *context);
/* Whether its torch is a release that the worker fetches, not an installed or a named one. */
bool wy_stage_has_official_torch(const WyStageContext *context);

/* A path in the attempt's scratch space. */
char *wy_stage_path(const WyStageContext *context, const char *name);
/* Makes `python` the stage's interpreter, with its folder first on PATH. */
void wy_stage_use_python(WyStageContext *context, const char *python);
void wy_stage_prepend(WyStageContext *context, const char *variable, const char *folder);

typedef struct {
    const char *what; /* how a failure's reason starts, such as "the build" */
    WyFault fault;
    const char *folder;
    int64_t timeout_s;
} WyStep;

/* Runs a command in the stage's environment. If it fails, so does the result, with its cause. */
bool wy_stage_run(WyStageContext *context, const WyStep *step, const GPtrArray *argv,
                  GError **error);

/* The same for an action of workers/NAME.py. Its answer, which is JSON, is then returned. */
json_t *wy_stage_ask(WyStageContext *context, const WyStep *step, const char *name,
                     const char *action, const json_t *question, GError **error);

/* The same for an action that answers with variables, which join the stage's. */
bool wy_stage_ask_for_variables(WyStageContext *context, const WyStep *step, const char *name,
                                const char *action, const json_t *question, GError **error);

/* What `import torch` found. A failure is torch's, and so is a torch that is not the cell's. */
typedef struct {
    char *torch, *cuda, *python, *interpreter, *glibc, *site;
    GPtrArray *gpu_archs, *packages;
    char *gpu, *capability; /* NULL with no GPU in sight */
} WyTorchCheck;
WY_DECLARE_RECORD(WyTorchCheck, wy_torch_check);

WyTorchCheck *wy_stage_check_torch(WyStageContext *context, GError **error);

/* Environments. */

typedef enum { WY_VENV_LINKED, WY_VENV_COPIED } WyVenvFiles;

/* Makes an environment at `folder` with the cell's Python and torch, and `requirements`. */
bool wy_venv_make(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                  WyVenvFiles files, GError **error);
/* Installs into the stage's environment, leaving torch as it is. */
bool wy_venv_install(WyStageContext *context, const GPtrArray *requirements, GError **error);
/* An empty environment that sees the packages of the worker's installed Python. */
bool wy_venv_overlay(WyStageContext *context, const char *folder, GError **error);

/* Runs uv. A requirement that cannot be met is `fault`'s; any other trouble is the farm's. */
bool wy_stage_uv(WyStageContext *context, const GPtrArray *arguments, WyFault fault,
                 GError **error);

/* Lays out the wheels of the farm's own that the order brings, for uv to prefer. */
bool wy_venv_add_farm_wheels(WyStageContext *context, GError **error);

/* Toolkits. */

/* The folder of a toolkit for the cell: an installed one, or one that is fetched into the cache. */
char *wy_toolkit_provide(WyStageContext *context, GError **error);
/* "13.0", or NULL if the folder has no working nvcc. */
char *wy_toolkit_version(const char *folder);
/* What a toolkit's nvcc prints for one option; NULL if it does not work. */
char *wy_toolkit_ask(const char *folder, const char *option);
/* Its crt/host_config.h, which says what host compilers it takes. */
GString *wy_toolkit_host_config(const char *folder, GError **error);

/* The driver. */

/* Its file name on the cell's OS. */
const char *wy_driver_name(const WyStageContext *context);
/* Writes a library of that name, in which each of these calls only says that it is a stub. */
bool wy_driver_stub_write(const WyStageContext *context, const GPtrArray *calls, const char *path,
                          GError **error);

/* The bytes of memory that this process may use: the machine's, or its control group's. */
int64_t wy_worker_usable_memory(void);
