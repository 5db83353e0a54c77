-- What the farm has.

-- name: releases_from_source
SELECT id, project, source, files, revision FROM releases
WHERE project = :name AND matrix IS NOT NULL ORDER BY precedence DESC;

-- name: earlier_cells_of_release
-- A wheel is replaced if the farm yanked it, or published a later build for the same cell.
SELECT cells.id, release, created_at, name, recipe, reason, state, fault,
       nullif(yanked, auto_yanked) AS yanked,
       state = 'published' AND (yanked = auto_yanked OR EXISTS (
           SELECT 1 FROM wheels AS later CROSS JOIN cells AS served ON served.wheel = later.id
           WHERE (later.project, later.version, later.channel)
                 = (wheels.project, wheels.version, wheels.channel)
             AND later.build > wheels.build AND later.yanked IS NULL
             AND served.name = cells.name AND served.state = 'published')) AS replaced,
       raw IS NOT NULL AND nullif(yanked, auto_yanked) IS NULL AND NOT expired AS has_build
FROM cells JOIN releases ON releases.id = release LEFT JOIN wheels ON wheels.id = cells.wheel
WHERE release = :id AND stage != 'plan';

-- name: imported_cells
SELECT cells.id, release, created_at, name, version, state, fault
FROM releases CROSS JOIN cells ON release = releases.id JOIN wheels ON wheels.id = cells.wheel
WHERE releases.project = :project AND matrix IS NULL AND yanked IS NULL
  AND state IN ('queued', 'running', 'published')
  AND NOT (:any_version AND name IN (
      SELECT name FROM releases CROSS JOIN cells ON release = releases.id
      WHERE project = :project AND matrix IS NOT NULL AND raw IS NOT NULL))
ORDER BY cells.id DESC;

-- name: has_newer_dependency
-- Whether a project that the cell needs has had a wheel for it since the cell last ran.
SELECT 1 FROM cells JOIN releases ON releases.id = cells.release, json_each(cells.requires)
     JOIN wheels ON wheels.channel = :channel AND wheels.project = value
     JOIN cells AS served ON served.wheel = wheels.id AND served.state = 'published'
WHERE cells.id = :id AND yanked IS NULL
  AND json_extract(served.target, '$.python', '$.os') = json_extract(cells.target, '$.python', '$.os')
  AND published_at > coalesce((SELECT max(started_at) FROM jobs JOIN attempts ON job = jobs.id
                               WHERE jobs.release = cells.release AND cell = cells.id), created_at);

-- name: last_build
SELECT reach, raw_name FROM releases CROSS JOIN cells ON release = releases.id
WHERE project = :name AND raw IS NOT NULL AND built_for IS NULL
ORDER BY releases.id DESC LIMIT 1;

-- name: own_build
SELECT target, reach, raw_name FROM cells WHERE id = :id AND built_for IS NULL;

-- name: usual_build_seconds
-- The nearest kind will do, but a cpu cell says nothing of a CUDA one, nor a warm one of a cold one.
SELECT seconds FROM measures
WHERE project = :project AND stage = 'build' AND (cuda = 'cpu') = (:cuda = 'cpu') AND warm <= :warm
ORDER BY warm DESC, os != :os, cuda != :cuda LIMIT 1;

-- name: cell_of_release
SELECT id FROM cells WHERE release = :release AND name = :name;

-- What the recipes want.

-- name: recipe_digest
SELECT digest FROM recipes WHERE file = :name AND problem IS NULL;

-- name: first_source
SELECT first_source FROM recipes WHERE file = :name;

-- name: note_recipe
INSERT INTO recipes (file, project, source, version, digest, first_source)
VALUES (:file, :project, :source, :version, :digest, :first_source)
ON CONFLICT DO UPDATE SET project = :project, source = :source, version = :version,
    digest = :digest, first_source = coalesce(first_source, :first_source), problem = NULL;

-- name: note_recipe_problem
INSERT INTO recipes (file, problem) VALUES (:file, :problem)
ON CONFLICT DO UPDATE SET problem = :problem;

-- name: note_wanted_cell
INSERT INTO wanted_cells (recipe, name, target, cell) VALUES (:recipe, :name, :target, nullif(:cell, 0))
ON CONFLICT DO UPDATE SET cell = excluded.cell WHERE cell IS NOT excluded.cell;

-- name: forget_unwanted_cells
DELETE FROM wanted_cells WHERE recipe = :recipe AND name NOT IN (SELECT value FROM json_each(:names));

-- name: forget_other_recipes
DELETE FROM recipes WHERE file NOT IN (SELECT value FROM json_each(:files));

-- name: note_sync
INSERT INTO last_sync (id, ended_at, problem) VALUES (1, :now, :problem)
ON CONFLICT DO UPDATE SET ended_at = :now, problem = :problem;
