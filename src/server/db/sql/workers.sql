-- name: worker_joined
INSERT INTO workers (name, offer, connected, expected, seen_at) VALUES (:name, :offer, 1, 1, :now)
ON CONFLICT DO UPDATE
SET offer = :offer, connected = 1, expected = 1, seen_at = iif(connected, seen_at, :now);

-- name: worker_left
UPDATE workers SET connected = 0, seen_at = :now WHERE connected AND name = coalesce(:name, name);

-- name: stop_expecting_worker
UPDATE workers SET expected = 0 WHERE name = :name;

-- name: quarantine_worker
UPDATE workers SET quarantined = :reason WHERE name = :name;

-- name: drain_worker
UPDATE workers SET drained = :drained, quarantined = iif(:drained, quarantined, NULL)
WHERE name = :name RETURNING 1;

-- name: forget_worker
DELETE FROM workers WHERE name = :name AND NOT connected RETURNING 1;

-- name: worker_status
SELECT drained, quarantined AS reason FROM workers WHERE name = :name;

-- name: workers
SELECT name, state, quarantined AS reason, drained, seen_at, offer,
       (SELECT json_group_array(json_object(
                   'id', attempts.id, 'release', jobs.release, 'project', project,
                   'cell', cells.name, 'stage', cells.stage, 'started_at', started_at,
                   'helps', json(iif(helps, 'true', 'false'))))
        FROM attempts JOIN jobs ON jobs.id = job JOIN cells ON cells.id = cell
             JOIN releases ON releases.id = jobs.release
        WHERE worker = worker_states.name AND outcome = 'running') AS attempts
FROM worker_states ORDER BY state = 'away', name;

-- name: queue_length
SELECT count(*) FROM jobs JOIN cells ON cells.id = cell
WHERE open AND state = 'queued' AND stage IN ('build', 'smoke');

-- name: queue
SELECT jobs.release, project, name AS cell, stage, reason
FROM jobs JOIN cells ON cells.id = cell JOIN releases ON releases.id = jobs.release
WHERE open AND state = 'queued' AND stage IN ('build', 'smoke') ORDER BY jobs.id LIMIT :limit;

-- name: counts
-- A cell counts once, as its newest run, though any run that is still under way counts too. Only a
-- published one outlasts its release's expiry, so a cell that left the matrix does not fail for ever.
SELECT 'cells' AS metric,
       printf('project="%s",state="%s",stage="%s"', project, state, stage) AS labels,
       count(*) AS value
FROM cells JOIN releases ON releases.id = release
WHERE state IN ('queued', 'running')
   OR (state = 'published' OR NOT expired) AND cells.id IN (
          SELECT max(cells.id) FROM cells JOIN releases ON releases.id = release
          GROUP BY project, name)
GROUP BY project, state, stage
UNION ALL
SELECT 'attempts_total', printf('outcome="%s"', outcome), count(*)
FROM attempts WHERE outcome != 'running' GROUP BY outcome
UNION ALL
SELECT 'project_attempts_total', printf('project="%s",outcome="%s"', project, outcome), count(*)
FROM attempts JOIN jobs ON jobs.id = job JOIN releases ON releases.id = release
WHERE outcome != 'running' GROUP BY project, outcome
UNION ALL
SELECT 'project_worker_seconds_total', printf('project="%s"', project),
       sum(finished_at - started_at) / 1000
FROM attempts JOIN jobs ON jobs.id = job JOIN releases ON releases.id = release
WHERE outcome != 'running' AND json_extract(demand, '$.stage') IN ('build', 'smoke')
GROUP BY project
UNION ALL
SELECT 'waiting_alerts', printf('webhook="%s"', name),
       (SELECT count(*) FROM alerts WHERE webhook = name)
FROM webhooks WHERE configured
UNION ALL
SELECT 'workers', printf('state="%s"', state), count(*) FROM worker_states GROUP BY state
UNION ALL
SELECT 'published_wheels', NULL, count(*) FROM wheels WHERE published_at IS NOT NULL
UNION ALL
SELECT 'published_bytes', NULL, total(size) FROM wheels WHERE published_at IS NOT NULL;
