-- name: measure
INSERT OR REPLACE INTO measures (project, stage, os, cuda, warm, seconds, memory)
SELECT project, json_extract(demand, '$.stage'), json_extract(demand, '$.target.os'),
       json_extract(demand, '$.target.cuda'), :warm, (finished_at - started_at) / 1000 + 1, :memory
FROM attempts JOIN jobs ON jobs.id = job JOIN releases ON releases.id = release
WHERE attempts.id = :id AND cell IS NOT NULL;

-- name: measure_of
-- The nearest kind will do, but a cpu cell says nothing of a CUDA one.
SELECT seconds, memory FROM measures
WHERE project = :project AND stage = :stage AND (cuda = 'cpu') = (:cuda = 'cpu')
ORDER BY warm, os != :os, cuda != :cuda LIMIT 1;

-- name: estimate
-- The work that is left, spread over the release's share of the slots; or else its longest cell.
WITH usual AS MATERIALIZED (
    SELECT stage, cuda = 'cpu' AS cpu, warm, avg(seconds) AS seconds
    FROM measures JOIN releases USING (project) WHERE releases.id = :release GROUP BY 1, 2, 3
), work AS MATERIALIZED (
    SELECT id, open, json_extract(demand, '$.stage') AS stage,
           json_extract(demand, '$.target.cuda') = 'cpu' AS cpu,
           row_number() OVER (PARTITION BY coalesce(json_extract(demand, '$.family'), id)
                              ORDER BY id) > 1 AS warm
    FROM jobs WHERE release = :release
), busy AS MATERIALIZED (
    SELECT project, share, count(*) AS releases FROM releases JOIN projects ON name = project
    WHERE id IN (SELECT release FROM jobs WHERE open) GROUP BY project
), remaining AS (
    SELECT work.stage, max(1, coalesce(same.seconds, cold.seconds,
                                       (SELECT max(seconds) FROM usual WHERE stage = work.stage),
                                       iif(work.stage IN ('build', 'snapshot'), NULL, 0))
                   - coalesce((SELECT (:now - started_at) / 1000 FROM attempts
                               WHERE job = work.id AND outcome = 'running' AND NOT helps), 0)) AS seconds
    FROM work LEFT JOIN usual AS same USING (stage, cpu, warm)
         LEFT JOIN usual AS cold ON (cold.stage, cold.cpu, cold.warm) = (work.stage, work.cpu, 0)
    WHERE open
)
SELECT iif(count(*) = count(seconds) AND NOT EXISTS (
               SELECT 1 FROM cells
               WHERE release = :release AND state = 'queued' AND reason LIKE 'no worker %'),
           :now + 1000 * (max(max(seconds), total(seconds) / max(1.0, slots))
                          + max(stage != 'smoke') * after), NULL)
FROM remaining,
     (SELECT 1.0 * sum(json_extract(offer, '$.slots'))
             * (SELECT 1.0 * share / (SELECT sum(share) FROM busy) / releases
                FROM busy WHERE project = (SELECT project FROM releases WHERE id = :release))
             AS slots
      FROM worker_states WHERE state IN ('idle', 'busy')),
     (SELECT total(seconds) AS after
      FROM (SELECT max(seconds) AS seconds FROM usual WHERE stage != 'build' GROUP BY stage));
