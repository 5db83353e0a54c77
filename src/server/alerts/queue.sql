-- name: forget_unwatched_events
-- Nobody was listening, so what has already happened is no news.
UPDATE workers SET expected = 0 WHERE NOT EXISTS (SELECT 1 FROM webhooks WHERE configured);

-- name: unconfigure_webhooks
UPDATE webhooks SET configured = 0 WHERE configured;

-- name: configure_webhook
-- A restart may have brought a new URL, so it ends the back-off.
INSERT INTO webhooks (name, configured) VALUES (:name, 1)
ON CONFLICT DO UPDATE SET configured = 1, failures = 0, retry_at = 0;

-- name: queue_alert
INSERT INTO alerts (webhook, uuid, event, created_at, text, details)
VALUES (:webhook, :uuid, :event, :created_at, :text, :details);

-- name: drop_oldest_alerts
DELETE FROM alerts WHERE id IN (
    SELECT id FROM alerts WHERE webhook = :name ORDER BY id DESC LIMIT -1 OFFSET :limit)
RETURNING 1;

-- name: next_alert
SELECT alerts.* FROM webhooks JOIN alerts ON webhook = name
WHERE name = :name AND retry_at <= :now ORDER BY id LIMIT 1;

-- name: drop_alert
DELETE FROM alerts WHERE id = :id;

-- name: note_webhook_answered
UPDATE webhooks SET failures = 0, retry_at = 0, problem = :problem WHERE name = :name;

-- name: note_webhook_failed
-- The wait doubles from a second up to a quarter of an hour.
UPDATE webhooks
SET failures = failures + 1, problem = :problem,
    retry_at = :now + 1000 * max(:retry_after_s, min(1 << min(failures, 10), 900))
WHERE name = :name;
