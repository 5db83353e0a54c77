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

bool wy_stage_is_windows(const WyStageContext *context);
/* Whether its torch is an official one that the worker fetches, not an installed or a named one. */
bool wy_stage_has_official_torch(const WyStageContext *context);

/* A path in the attempt's scratch space. */
char *wy_stage_path(const WyStageContext *context, const char *name);
/* Makes `python` the stage's interpreter, with its folder first on PATH. */
void wy_stage_use_python(WyStageContext *context, const char *python);
void wy_stage_prepend(WyStageContext *context, const char *variable, const char *folder);

/*
 * Says in the log and in the result's environment, once, that the build differs from what the
 * package asked for. `key` is the one under build.adjust that turns this off. The text has no
 * capital and no full stop, as in "raised -std=c++17 to c++20, which torch 2.14.1 requires".
 */
void wy_stage_adjust(WyStageContext *context, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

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
