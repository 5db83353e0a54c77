/* Each webhook's queue of alerts, and its back-off. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/log.h"

#define MAX_QUEUED_ALERTS 10000
#define MAX_RETRY_AFTER_S 3600

static const WyField wy_alert_fields[] = {
    WY_FIELD(WyAlert, id),
    WY_FIELD(WyAlert, uuid),
    WY_ENUM(WyAlert, event, wy_alert_event_names),
    WY_FIELD(WyAlert, created_at),
    WY_FIELD(WyAlert, text),
    WY_FIELD(WyAlert, details),
    {0},
};
WY_DEFINE_RECORD(WyAlert, wy_alert);

static const WyField wy_alert_outcome_fields[] = {
    WY_FIELD(WyAlertOutcome, problem),
    WY_FIELD(WyAlertOutcome, hopeless),
    WY_FIELD(WyAlertOutcome, retry_after_s),
    {0},
};
WY_DEFINE_RECORD(WyAlertOutcome, wy_alert_outcome);

void wy_alert_queue_configure(WyStore *store, const GPtrArray *webhooks)
{
    if (webhooks->len)
        wy_db_run(store, "forget_unwatched_events", NULL);
    wy_db_run(store, "unconfigure_webhooks", NULL);
    WY_EACH (const WyWebhook, webhook, webhooks)
        wy_db_run(store, "configure_webhook", WY_NAME(webhook->name));
}

void wy_alert_queue_add(WyStore *store, const char *webhook, const WyAlert *alert)
{
    json_t *row = wy_record_to_json(&wy_alert_type, alert);
    json_object_set_new(row, "webhook", json_string(webhook));
    wy_db_run(store, "queue_alert", row);
    if (wy_db_int(store, "drop_oldest_alerts",
                  json_pack("{ss si}", "name", webhook, "limit", MAX_QUEUED_ALERTS)))
        wy_log("webhook %s: %d alerts wait, so the oldest is dropped", webhook, MAX_QUEUED_ALERTS);
}

WyAlert *wy_alert_queue_next(WyStore *store, const char *webhook)
{
    return wy_db_record(store, "next_alert",
                        json_pack("{ss sI}", "name", webhook, "now", wy_store_now()),
                        &wy_alert_type);
}

void wy_alert_queue_settle(WyStore *store, const char *webhook, int64_t alert,
                           const WyAlertOutcome *outcome)
{
    bool is_over = !outcome->problem || outcome->hopeless;
    json_int_t retry_after_s = CLAMP(outcome->retry_after_s, 0, MAX_RETRY_AFTER_S);
    if (is_over)
        wy_db_run(store, "drop_alert", WY_ID(alert));
    wy_db_run(store, is_over ? "note_webhook_answered" : "note_webhook_failed",
              json_pack("{ss so sI sI}", "name", webhook, "problem",
                        wy_json_string(outcome->problem), "now", wy_store_now(), "retry_after_s",
                        retry_after_s));
}
