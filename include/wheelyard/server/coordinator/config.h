/* A coordinator's settings. See workers/coordinator.yaml. */
#pragma once

#include "wheelyard/server/alerts/settings.h"
#include "wheelyard/server/maintenance/maintenance.h"
#include "wheelyard/server/pools/config.h"
#include "wheelyard/server/publish/target.h"
#include "wheelyard/server/recipes/schedule.h"

typedef struct {
    char *http, *https, *workers; /* HOST:PORT */
    char *host;                   /* its name for other machines, if not this machine's own */
    GPtrArray *allowed_hosts;     /* further names that HTTP answers to, such as a proxy's */
    bool private;                 /* reading needs a token, and so does a worker on loopback */
    WyGcLimits *gc;               /* applied every hour; NULL to remove nothing unasked */
    GPtrArray *pools;             /* WyPoolConfig */
    GPtrArray *targets;           /* WyPublishTarget */
    WyRecipesConfig *recipes;     /* synced on a schedule; or NULL */
    WySiteSettings *site;         /* or NULL */
    WyAlertSettings *alerts;      /* or NULL */
} WyFarmConfig;
WY_DECLARE_RECORD(WyFarmConfig, wy_farm_config);

/* One of allowed_hosts. */
char *wy_farm_config_parse_host(const char *text, GError **error);

/* With no path, the state folder's own file, which need not exist. */
WyFarmConfig *wy_farm_config_load(const char *path, const char *state, GError **error);
