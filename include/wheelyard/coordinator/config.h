/* A coordinator's settings. See workers/coordinator.yaml. */
#pragma once

#include "wheelyard/base/record.h"

#define WY_STATE_CONFIG "coordinator.yaml"

typedef struct {
    char *http, *workers; /* HOST:PORT */
} WyFarmConfig;
WY_DECLARE_RECORD(WyFarmConfig, wy_farm_config);

/* With no path, the state folder's own file, which need not exist. */
WyFarmConfig *wy_farm_config_load(const char *path, const char *state, GError **error);
