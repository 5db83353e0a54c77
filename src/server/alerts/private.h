/* What the files of alerts share. Each calls only those above it here. */
#pragma once

#include "wheelyard/server/alerts/alerter.h"

typedef struct {
    int64_t id; /* of its place in a queue */
    char *uuid; /* the same for every webhook, and for every attempt */
    WyAlertEvent event;
    int64_t created_at;
    char *text;    /* for a person */
    char *details; /* a JSON object, for a program */
} WyAlert;
WY_DECLARE_RECORD(WyAlert, wy_alert);

/* What became of one request. */
typedef struct {
    char *problem; /* NULL if the alert was accepted. It holds nothing of the URL */
    bool hopeless; /* the receiver works, and would refuse this alert again */
    int64_t retry_after_s;
} WyAlertOutcome;
WY_DECLARE_RECORD(WyAlertOutcome, wy_alert_outcome);

/* queue.c */

/* Any other webhook keeps its queue, in case it comes back, but gets no new alert. */
void wy_alert_queue_configure(WyStore *store, const GPtrArray *webhooks);
void wy_alert_queue_add(WyStore *store, const char *webhook, const WyAlert *alert);
/* The webhook's oldest alert, unless it is backing off; or NULL. */
WyAlert *wy_alert_queue_next(WyStore *store, const char *webhook);
void wy_alert_queue_settle(WyStore *store, const char *webhook, int64_t alert,
                           const WyAlertOutcome *outcome);

/* events.c */

/* Queues an alert for each event since the last call. Workers have had since `started_at`. */
void wy_alert_events_collect(WyStore *store, const WyAlertSettings *settings, int64_t started_at);

/* request.c. A request's folder holds what the child is to send, and then its outcome. */

bool wy_alert_request_write(const char *folder, const WyWebhook *webhook, const WyAlert *alert,
                            const char *farm, GError **error);
/* NULL if the child left none. */
WyAlertOutcome *wy_alert_request_outcome(const char *folder);
