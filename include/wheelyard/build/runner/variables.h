/* Which of a worker's variables each of its children gets, and which of them are secret. */
#pragma once

#include "wheelyard/build/runner/worker_config.h"

/* Those that the engine passes into a container. */
#define WY_CONTAINER_VARIABLES                                                                     \
    "^(UV_(?!PUBLISH_)\\w*(INDEX|MIRROR)\\w*|(CONDA|MAMBA)_CHANNEL_ALIAS|(?i:(https?|no)_proxy))$"

/* An attempt's child, which hands a part on to each of the others; or the engine that runs it. */
GHashTable *wy_variables_of_attempt(const WyWorkerConfig *config);

/* A build or a smoke test: no stray search path, and no secret but those of `env`. */
GHashTable *wy_variables_of_stage(const WyWorkerConfig *config);

/* uv, which may compile a dependency, or ask a keyring that `env` has the variables for. */
GHashTable *wy_variables_of_uv(const WyWorkerConfig *config);

/* Those of uv's variables that the build of a dependency is not to see. */
GPtrArray *wy_variables_for_uv_only(const WyWorkerConfig *config, GHashTable *uv_env);

/* All that an attempt could print and that must not leave the worker, for wy_secrets_mask(). */
GPtrArray *wy_variables_secrets(const WyWorkerConfig *config);
