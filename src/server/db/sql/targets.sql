-- The table `receipts` holds the upload records.

-- name: target_reports
WITH judged AS (
    SELECT *, max(retry_at, quiet_until) AS next,
           CASE WHEN (SELECT paused FROM farm) AND NOT resumed THEN 'paused'
                WHEN done < wanted
                THEN iif(problem IS NOT NULL OR quiet_until > :now, 'waiting', 'pending')
                WHEN problem IS NOT NULL THEN 'failed'
                WHEN pending > 0 OR EXISTS (SELECT 1 FROM receipts
                                            WHERE target = name AND receipts.problem IS NOT NULL)
                THEN 'incomplete'
                ELSE 'current' END AS state
    FROM targets WHERE configured)
SELECT name, kind, place, url, state, wheels, pending, failures, synced_at,
       iif(state = 'paused', 'this farm is a copy, which changes no target until `wheelyard publish`',
           problem) AS problem,
       iif(state = 'waiting', next, 0) AS next_attempt_at,
       state IN ('pending', 'waiting') AND failures <= 3 AND next < :now + 10000 AS busy,
       (SELECT json_group_array(problem)
        FROM (SELECT problem FROM receipts WHERE target = name AND receipts.problem IS NOT NULL
              ORDER BY problem LIMIT :limit)) AS refused
FROM judged ORDER BY name;

-- name: unconfigure_targets
UPDATE targets SET configured = 0;

-- name: drop_stale_uploads
DELETE FROM receipts
WHERE target = (SELECT name FROM targets WHERE name = :name AND identity != :identity);

-- name: configure_target
INSERT INTO targets (name, kind, place, identity, url, wheels_at, configured)
VALUES (:name, :kind, :place, :identity, :url, :wheels_at, 1)
ON CONFLICT (name) DO UPDATE
SET kind = :kind, place = :place, identity = :identity, url = :url, wheels_at = :wheels_at,
    configured = 1, quiet_until = iif(identity = :identity, quiet_until, 0),
    problem = iif(identity = :identity, problem, NULL);

-- name: resume_target
UPDATE targets SET resumed = 1 WHERE name = :name;

-- name: resume_farm
UPDATE farm SET paused = 0 WHERE NOT EXISTS (SELECT 1 FROM targets WHERE configured AND NOT resumed);

-- name: queue_target
UPDATE targets SET wanted = wanted + 1, failures = 0, retry_at = 0,
                   problem = iif(quiet_until > :now, problem, NULL)
WHERE name = :name;

-- name: queue_dependent_targets
UPDATE targets SET wanted = wanted + 1 WHERE wheels_at = :name;

-- name: target_due
SELECT wanted FROM targets
WHERE name = :name AND done < wanted AND max(retry_at, quiet_until) <= :now
  AND (resumed OR NOT (SELECT paused FROM farm));

-- name: save_sync_progress
UPDATE targets
SET wheels = :wheels, pending = :pending,
    failures = iif(:progress, 0, failures), problem = iif(:progress, NULL, problem)
WHERE name = :name;

-- name: finish_sync
UPDATE targets SET done = :changes, failures = 0, problem = NULL, retry_at = 0,
                   quiet_until = :quiet_until, synced_at = :now
WHERE name = :name;

-- name: fail_sync
-- The wait doubles from a second up to an hour.
UPDATE targets SET done = iif(failures + 1 >= :attempts, :changes, done), failures = failures + 1,
                   problem = :problem, quiet_until = :quiet_until,
                   retry_at = :now + 1000 * min(1 << min(failures, 12), 3600)
WHERE name = :name;

-- name: defer_sync
-- A change that came meanwhile may be a yank, which need not wait.
UPDATE targets SET failures = 0, problem = :problem, quiet_until = :quiet_until,
                   retry_at = iif(wanted > :changes, 0, :resume_at)
WHERE name = :name;

-- name: note_write
INSERT INTO target_writes (service, target, at) VALUES (:service, :name, :wrote_at);

-- name: forget_old_writes
DELETE FROM target_writes WHERE at < :now - 3600000;

-- name: target_writes
SELECT at FROM target_writes
WHERE service = :service AND at > :since AND NOT (target = :name AND at >= :own) ORDER BY at;

-- name: upload_records
SELECT path, mark, url, problem FROM receipts WHERE target = :name;

-- name: save_upload_record
INSERT OR REPLACE INTO receipts (target, path, mark, url, problem)
VALUES (:name, :path, :mark, :url, :problem);

-- name: drop_upload_record
DELETE FROM receipts WHERE target = :name AND path = :path;

-- name: drop_refusals
DELETE FROM receipts WHERE target = :name AND problem IS NOT NULL;

-- name: unverify_uploads
UPDATE receipts SET mark = '' WHERE target = :name;
