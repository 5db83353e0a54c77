-- name: project_reports
WITH offered AS NOT MATERIALIZED (
    SELECT project, version FROM wheels
    WHERE (published_at IS NOT NULL OR origin IS NOT NULL) AND yanked IS NULL)
SELECT name, json_object('share', share, 'keep', keep) AS settings,
       (SELECT max(id) FROM releases WHERE project = name) AS release,
       (SELECT max(version COLLATE pep440) FROM offered WHERE project = name) AS version,
       (SELECT count(*) FROM offered WHERE project = name) AS wheels
FROM projects WHERE :name IS NULL OR name = :name ORDER BY name;

-- name: project_cells
WITH runs AS MATERIALIZED (
    SELECT cells.id, name, state, matrix IS NULL AS is_import, expired OR dismissed AS is_over,
           version, filename, sha256, state = 'published' AND yanked IS NULL AS serves
    FROM releases CROSS JOIN cells ON release = releases.id LEFT JOIN wheels ON wheels.id = wheel
    WHERE releases.project = :name AND state != 'skipped'),
newest AS MATERIALIZED (
    -- A run that was cancelled says least, and so does the failed test of somebody else's wheel.
    SELECT *, max(id + CASE WHEN state IN ('queued', 'running') THEN 2
                            WHEN state = 'cancelled' OR (state = 'failed' AND is_import) THEN 0
                            ELSE 1 END * (1 << 48))
    FROM runs GROUP BY name),
serving AS MATERIALIZED (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY name
                                     ORDER BY version COLLATE pep440 DESC, id DESC) AS place
        FROM runs WHERE serves)
    WHERE place = 1),
wanted AS MATERIALIZED (
    -- An import fills its cell at once, though only the next sync records that.
    SELECT name, target,
           iif(is_import AND serving.id > ifnull(cell, 0) AND serving.id = newest_id
                   AND serving.version = ifnull(recipes.version, serving.version) COLLATE pep440,
               serving.id, cell) AS cell
    FROM recipes JOIN wanted_cells ON recipe = file LEFT JOIN serving USING (name)
         LEFT JOIN (SELECT name, id AS newest_id FROM newest) USING (name)
    WHERE project = :name),
candidates AS (
    SELECT name, target, cell, true AS is_wanted FROM wanted
    UNION ALL
    -- Beside a recipe's own run, one that was submitted by hand counts until it has passed.
    SELECT name, NULL, id, false FROM newest
    WHERE iif(name IN (SELECT name FROM wanted),
              state IN ('queued', 'running') OR (state = 'failed' AND NOT (is_over OR is_import)),
              true)),
judged AS (
    SELECT candidates.name, ifnull(candidates.target, cells.target) AS target, is_wanted, release,
           stage, fault, serving.filename, serving.sha256, serving.version, is_import,
           CASE WHEN cells.state IN ('queued', 'running') THEN 'building'
                WHEN cells.state = 'failed' AND (is_wanted OR NOT (expired OR dismissed))
                    THEN 'failing'
                WHEN cells.state = 'held' THEN 'held'
                WHEN iif(is_wanted, cells.state = 'published' AND yanked IS NULL, serves)
                    THEN 'published'
                ELSE 'missing' END AS coverage,
           iif(cells.state = 'published' AND yanked IS NOT NULL, 'its wheel was yanked', reason)
               AS reason,
           expired OR dismissed AS is_over
    FROM candidates LEFT JOIN serving USING (name) LEFT JOIN cells ON cells.id = cell
         LEFT JOIN releases ON releases.id = release LEFT JOIN wheels ON wheels.id = wheel)
SELECT name AS id, json_extract(target, '$.torch') AS torch, json_extract(target, '$.cuda') AS cuda,
       json_extract(target, '$.python') AS python, json_extract(target, '$.os') AS os,
       json_extract(target, '$.torch_source') AS torch_source,
       json_extract(target, '$.variant') AS variant, coverage AS state, release, stage, fault,
       iif(coverage = 'published', NULL, reason) AS reason,
       filename AS wheel, sha256, version, is_import AS imported,
       -- Two recipes may want one cell, and it then takes the worse of their states.
       min(instr('failing building missing held published', coverage))
FROM judged
-- With no recipe to say what is wanted, the project's latest release does.
WHERE coverage != 'missing' OR is_wanted
   OR (NOT is_over AND release = (SELECT max(id) FROM releases WHERE project = :name))
GROUP BY name;

-- name: release_failures
SELECT name AS id, 'failing' AS state, release, stage, fault, reason FROM cells
WHERE release = :id AND state = 'failed' ORDER BY cells.id;

-- name: farm_problems
-- A webhook's first failures are most often over within seconds.
SELECT printf('the last sync passed over %s: %s', file, problem) FROM recipes
WHERE problem IS NOT NULL AND (:name IS NULL OR project = :name)
UNION ALL SELECT 'the last sync stopped: ' || problem FROM last_sync WHERE problem IS NOT NULL
UNION ALL SELECT printf('the webhook %s takes no alerts: %s', name, problem) FROM webhooks
WHERE :name IS NULL AND configured AND problem IS NOT NULL AND failures NOT IN (1, 2);
