-- name: misses
SELECT * FROM misses ORDER BY turn;

-- name: forget_misses
DELETE FROM misses;

-- name: save_misses
INSERT INTO misses (turn, project, torch, cuda, python, os, gpu, driver, glibc, version, variant,
                    count, asked_at)
SELECT key, json_extract(value, '$.project'), json_extract(value, '$.torch'),
       json_extract(value, '$.cuda'), json_extract(value, '$.python'), json_extract(value, '$.os'),
       json_extract(value, '$.gpu'), json_extract(value, '$.driver'), json_extract(value, '$.glibc'),
       json_extract(value, '$.version'), json_extract(value, '$.variant'),
       json_extract(value, '$.count'), json_extract(value, '$.asked_at')
FROM json_each(:misses);

-- name: miss_history
SELECT recipe IS NOT NULL OR EXISTS (SELECT 1 FROM releases WHERE project = :project) AS known,
       recipe, EXISTS (SELECT 1 FROM wanted_cells JOIN recipes ON file = wanted_cells.recipe
                       WHERE project = :project AND name = :cell) AS wanted,
       release, wheel, ifnull(state, 'skipped') AS state
FROM (SELECT min(file) AS recipe FROM recipes WHERE project = :project)
LEFT JOIN (SELECT release, state, wheel FROM releases JOIN cells ON release = releases.id
           WHERE project = :project AND name = :cell AND state != 'skipped'
             AND (NOT expired OR state = 'published')
           ORDER BY releases.id DESC LIMIT 1);
