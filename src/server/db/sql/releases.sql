-- name: add_release
INSERT INTO releases (project, matrix, source, files, rebuild, attached, created_at)
VALUES (:project, :matrix, :source, :files, :rebuild, :attached, :created_at);

-- name: save_release
UPDATE releases
SET snapshot = :snapshot, revision = :revision, source_version = :source_version,
    attached = :attached, files = :files
WHERE id = :id;

-- name: put_release_first
UPDATE releases SET precedence = (SELECT max(precedence) + 1 FROM releases) WHERE id = :id;

-- name: release
SELECT id, project, source, files, rebuild, attached, expired, snapshot, revision, source_version,
       created_at
FROM releases WHERE id = coalesce(nullif(:id, 0), (SELECT max(id) FROM releases));

-- name: releases
SELECT id, project, source, files, rebuild, attached, expired, snapshot, revision, source_version,
       created_at
FROM releases ORDER BY id DESC LIMIT :limit;

-- name: unsettled_releases
SELECT id, project, snapshot, revision, created_at FROM releases
WHERE id IN (SELECT release FROM cells WHERE state IN ('queued', 'running'))
   OR (id IN holds AND EXISTS (SELECT 1 FROM cells WHERE release = releases.id AND state = 'held'))
   OR (id IN (SELECT max(id) FROM releases GROUP BY project) AND NOT expired AND EXISTS (
       SELECT 1 FROM cells WHERE release = releases.id AND state IN ('failed', 'cancelled')))
ORDER BY id DESC LIMIT :limit;

-- name: orphaned_releases
SELECT DISTINCT release FROM cells JOIN releases ON releases.id = release
WHERE state IN ('queued', 'running') AND attached;

-- name: attempt_project
SELECT project FROM attempts JOIN jobs ON jobs.id = job JOIN releases ON releases.id = release
WHERE attempts.id = :id;

-- Cells.

-- name: add_cell
INSERT INTO cells (release, name, target, recipe, state, stage, fault, reason, notes, wheel, reused)
VALUES (:release, :name, :target, :recipe, :state, :stage, :fault, :reason, :notes,
        nullif(:wheel, 0), :reused);

-- name: cell
SELECT * FROM cells WHERE id = :id;

-- name: cells
SELECT * FROM cells WHERE release = :release ORDER BY id;

-- name: count_unfinished_cells
SELECT count(*) FROM cells WHERE release = :id AND state IN ('queued', 'running');

-- name: earlier_cell
-- The best earlier work on the same build: published under the same key, or else just built. A
-- person's yank speaks against the build, and the farm's own does not.
SELECT * FROM cells
WHERE build_key = :build_key AND id != :id AND raw IS NOT NULL
  AND build_dependencies = :build_dependencies
  AND NOT EXISTS (SELECT 1 FROM cells AS twin JOIN wheels AS gone ON gone.id = twin.wheel
                  WHERE twin.build_key = :build_key AND twin.raw = cells.raw
                    AND gone.yanked IS NOT NULL AND gone.yanked IS NOT gone.auto_yanked)
ORDER BY (state = 'published' AND key IS :key) DESC, id DESC LIMIT 1;

-- name: cell_reports
SELECT name AS id, json_extract(cells.target, '$.torch') AS torch,
       json_extract(cells.target, '$.cuda') AS cuda,
       json_extract(cells.target, '$.python') AS python, json_extract(cells.target, '$.os') AS os,
       json_extract(cells.target, '$.torch_source') AS torch_source,
       json_extract(cells.target, '$.variant') AS variant,
       state, stage, fault, notes, reused, filename AS wheel, sha256,
       -- A cell that waits for a worker is told why a pool is starting none.
       coalesce(iif(state = 'queued' AND stage IN ('build', 'smoke')
                    AND coalesce(reason LIKE 'no worker %', 1),
                    coalesce(reason, 'every worker that suits is busy') ||
                    (SELECT group_concat('; pool ' || pool || ': ' || trouble, '') FROM pool_troubles),
                    NULL),
                reason) AS reason,
       (SELECT json_group_object(name, spent)
        FROM (SELECT json_extract(demand, '$.stage') AS name,
                     sum(coalesce(finished_at, :now) - started_at) AS spent
              FROM jobs JOIN attempts ON job = jobs.id
              WHERE jobs.release = cells.release AND cell = cells.id AND NOT helps
              GROUP BY 1)) AS times,
       (SELECT builder.name FROM cells AS builder
        WHERE cells.built_for IS NOT NULL AND builder.built_by = cells.built_by
          AND builder.built_for IS NULL) AS built_for,
       json_extract(last_build.result, '$.peak_memory') AS peak_memory,
       coalesce((SELECT json_object('total', total, 'cache_hits', cache_hits, 'spent_ms', spent_ms,
                                    'saved_ms', saved_ms, 'verified', verified, 'kernels', kernels,
                                    'kernels_shared', kernels_shared)
                 FROM compiles WHERE cell = cells.id),
                json_extract(last_build.result, '$.compiles')) AS compiles,
       iif(state = 'published', channel, NULL) AS channel,
       state = 'published' AND yanked IS NOT NULL AS yanked,
       (SELECT sum(coalesce(finished_at, :now) - started_at) / 1000
        FROM jobs JOIN attempts ON job = jobs.id
        WHERE jobs.release = cells.release AND cell = cells.id AND NOT helps) AS seconds,
       (SELECT worker FROM jobs JOIN attempts ON job = jobs.id
        WHERE jobs.release = cells.release AND cell = cells.id AND outcome = 'running'
          AND NOT helps) AS worker
FROM cells LEFT JOIN wheels ON wheels.id = cells.wheel
     LEFT JOIN attempts AS last_build ON last_build.id = (
         SELECT max(attempts.id) FROM jobs JOIN attempts ON job = jobs.id
         WHERE jobs.release = cells.release AND cell = cells.id AND NOT helps
           AND json_extract(demand, '$.stage') = 'build')
WHERE release = :release AND (:name IS NULL OR name = :name) ORDER BY cells.id;
