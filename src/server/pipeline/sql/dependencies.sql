-- name: unfinished_dependencies
-- A project's cells on their way to the channel of this torch and CUDA, this Python's first. A
-- release that has a cell for this Python serves it with no other, and a held one not at all.
SELECT cells.id, release, raw_name
FROM releases CROSS JOIN cells INDEXED BY unfinished_cells ON release = releases.id
WHERE project = :project AND state IN ('queued', 'running')
  AND name > :before_python AND name < :before_python || '~'
  AND json_extract(target, '$.os') = :os
  AND releases.id NOT IN holds
  AND (json_extract(target, '$.python') = :python OR NOT EXISTS (
       SELECT 1 FROM cells AS own WHERE own.release = releases.id AND own.state != 'skipped'
          AND own.name = replace(cells.name, :before_python || json_extract(cells.target, '$.python'),
                                 :before_python || :python)))
ORDER BY json_extract(target, '$.python') != :python, cells.id;

-- name: unbuilt_dependencies
-- The versions, or "" if that is not known, for which recipes want this cell and have no wheel.
SELECT ifnull(version, '')
FROM recipes JOIN wanted_cells ON wanted_cells.recipe = file
     LEFT JOIN cells ON cells.id = cell
WHERE project = :project AND wanted_cells.name = :name
  AND ifnull(state, 'failed') IN ('failed', 'cancelled', 'skipped');

-- name: unmet_requirements
-- What the project's unfinished cells have yet to install.
WITH recipes AS MATERIALIZED (
    SELECT DISTINCT iif(stage IN ('snapshot', 'build'),
                        json_extract(recipe, '$.build.requires'), '[]') AS build,
           json_extract(recipe, '$.smoke.requires') AS smoke
    FROM releases CROSS JOIN cells INDEXED BY unfinished_cells ON release = releases.id
    WHERE project = :name AND state IN ('queued', 'running') AND releases.id NOT IN holds)
SELECT value FROM recipes, json_each(build) UNION SELECT value FROM recipes, json_each(smoke);
