/* What "Find my wheel" lets a user choose from. */
#pragma once

#include "wheelyard/server/db/store.h"

#include <jansson.h>

/* Each WyBuildConfig that torch shipped, or that a wheel was published for. */
GPtrArray *wy_choices_build_configs(WyStore *store);

/* The reply of /api/v1/choices, which groups the configs by their build of torch. */
json_t *wy_choices_json(WyStore *store, const GPtrArray *projects, const GPtrArray *configs);
