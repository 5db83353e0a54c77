/* The `alerts` section of a coordinator's settings. See docs/operators/monitoring.md. */
#pragma once

#include "wheelyard/util/formats/yaml.h"

typedef enum { WY_ALERT_JSON, WY_ALERT_SLACK } WyAlertFormat;

typedef enum { WY_ALERT_RELEASE_ENDED, WY_ALERT_TARGET_BEHIND, WY_ALERT_WORKER_LOST } WyAlertEvent;
extern const char *const wy_alert_event_names[];

typedef struct {
    char *name;
    char *url; /* a secret: the URL itself, "env:VARIABLE" or "file:PATH" */
    WyAlertFormat format;
    GPtrArray *events;   /* their names; empty for all */
    GPtrArray *projects; /* patterns over those whose releases it is told of; empty for all */
    bool failures_only;  /* it is not told of a release that went well */
} WyWebhook;
WY_DECLARE_RECORD(WyWebhook, wy_webhook);

#define WY_MAX_WEBHOOKS 16

typedef struct {
    GPtrArray *webhooks;
    int64_t worker_lost_after, target_behind_after; /* seconds; 0 for the default */
} WyAlertSettings;
WY_DECLARE_RECORD(WyAlertSettings, wy_alert_settings);

/* What no single key shows. The settings and their YAML may be NULL. No error quotes a URL. */
bool wy_alert_settings_check(const WyAlertSettings *settings, const WyYaml *section,
                             GError **error);

/* Whether a webhook's URL, once read from its variable or file, is one that can be called. */
bool wy_webhook_url_is_valid(const char *url);
