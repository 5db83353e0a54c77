-- name: add_job
INSERT INTO jobs (release, cell, demand) VALUES (:release, nullif(:cell, 0), :demand);

-- name: close_job
UPDATE jobs SET open = 0 WHERE id = :id;

-- name: cancel_attempts
UPDATE attempts SET outcome = 'cancelled', finished_at = :now WHERE job = :id AND outcome = 'running';

-- name: job
SELECT * FROM jobs WHERE id = :id;

-- name: open_job_of
SELECT id FROM jobs WHERE release = :release AND cell IS nullif(:cell, 0) AND open;

-- name: open_jobs
-- Running out of memory is no fault while there are compile jobs left to halve.
WITH faults AS NOT MATERIALIZED (
    SELECT job, worker, iif(json_extract(result, '$.out_of_memory'),
                            nullif(json_extract(result, '$.jobs') / 2, 0), NULL) AS next_jobs
    FROM attempts WHERE NOT helps AND outcome NOT IN ('running', 'handed_over'))
SELECT jobs.id, release, cell, demand, last.id AS attempt, last.worker,
       last.outcome = 'running' AS leased,
       :now - last.started_at AS ran_ms,
       (SELECT count(*) FROM faults WHERE job = jobs.id AND next_jobs IS NULL) AS faults,
       (SELECT json_group_array(DISTINCT worker) FROM faults
        WHERE job = jobs.id AND next_jobs IS NULL) AS failed_on,
       (SELECT count(*) FROM attempts WHERE job = jobs.id AND outcome = 'handed_over') AS handovers,
       (SELECT min(next_jobs) FROM faults WHERE job = jobs.id) AS max_jobs,
       project, share
FROM jobs CROSS JOIN releases ON releases.id = release
     CROSS JOIN projects ON projects.name = project
     LEFT JOIN attempts AS last
     ON last.id = (SELECT max(id) FROM attempts WHERE job = jobs.id AND NOT helps)
    AND last.outcome IN ('running', 'lost')
WHERE open AND jobs.id > :after AND (:release = 0 OR release = :release) ORDER BY jobs.id;

-- name: last_attempt
SELECT max(id) FROM attempts;

-- name: add_attempt
INSERT INTO attempts (id, job, worker, outcome, started_at) VALUES (:id, :job, :worker, 'running', :now);

-- name: mark_helper
UPDATE attempts SET helps = 1 WHERE id = :id;

-- name: cancel_helpers
UPDATE attempts SET outcome = 'cancelled', finished_at = :now WHERE outcome = 'running' AND helps;

-- name: set_outcome
UPDATE attempts SET outcome = :outcome, result = :result,
                    finished_at = iif(:outcome = 'running', NULL, :now)
WHERE id = :id;

-- name: attempts
SELECT attempts.*, json_extract(demand, '$.stage') AS stage, cells.name AS cell,
       (SELECT start + length(bytes) FROM logs WHERE attempt = attempts.id
        ORDER BY start DESC LIMIT 1) AS log_size
FROM attempts JOIN jobs ON jobs.id = job LEFT JOIN cells ON cells.id = jobs.cell
WHERE attempts.id IN (
    SELECT attempts.id FROM jobs JOIN attempts ON job = jobs.id LEFT JOIN cells ON cells.id = cell
    WHERE jobs.release = :release AND (:name IS NULL OR cell IS NULL OR name = :name)
    UNION SELECT built_by FROM cells WHERE release = :release AND name = :name)
ORDER BY attempts.id;

-- Logs.

-- name: log_size
SELECT start + length(bytes) FROM logs WHERE attempt = :attempt ORDER BY start DESC LIMIT 1;

-- name: append_log
INSERT INTO logs (attempt, start, bytes) VALUES (:attempt, :start, :bytes);

-- name: read_log
SELECT substr(bytes, max(:start - start, 0) + 1) FROM logs
WHERE attempt = :attempt AND start < :start + :limit
  AND start >= (SELECT max(start) FROM logs WHERE attempt = :attempt AND start <= :start)
ORDER BY start;
