-- name: compiles_of_release
SELECT sum(total) AS total, sum(cache_hits) AS cache_hits, sum(spent_ms) AS spent_ms,
       sum(saved_ms) AS saved_ms, sum(verified) AS verified, sum(kernels) AS kernels,
       sum(kernels_shared) AS kernels_shared
FROM compiles WHERE release = :id;

-- name: compiles_of_project
SELECT sum(total) AS total, sum(cache_hits) AS cache_hits, sum(spent_ms) AS spent_ms,
       sum(saved_ms) AS saved_ms, sum(verified) AS verified, sum(kernels) AS kernels,
       sum(kernels_shared) AS kernels_shared
FROM compiles WHERE :name IS NULL OR release IN (SELECT id FROM releases WHERE project = :name);

-- name: sharing
-- Earlier releases of the same source count, since a matrix may be built a few cells at a time.
WITH others AS NOT MATERIALIZED (
    SELECT json_extract(other.target, '$.torch') IS json_extract(own.target, '$.torch')
           AND json_extract(other.target, '$.torch_source')
               IS json_extract(own.target, '$.torch_source') AS same_torch,
           json_extract(other.target, '$.python')
               IS json_extract(own.target, '$.python') AS same_python
    FROM cells AS own JOIN releases AS own_release ON own_release.id = own.release
         JOIN releases USING (project, snapshot)
         JOIN cells AS other ON other.release = releases.id
    WHERE own.id = :id AND other.state NOT IN ('skipped', 'cancelled')
      AND json_extract(other.target, '$.cuda') IS json_extract(own.target, '$.cuda')
      AND json_extract(other.target, '$.os') IS json_extract(own.target, '$.os'))
SELECT EXISTS (SELECT 1 FROM others WHERE same_torch AND NOT same_python) AS pythons,
       EXISTS (SELECT 1 FROM others WHERE NOT same_torch) AS torches,
       verifies_cache AS verify, coalesce(generation, 0) AS generation,
       cells.id + releases.created_at AS cell -- since another state folder has the same ids
FROM cells JOIN releases ON releases.id = cells.release LEFT JOIN project_caches USING (project)
WHERE cells.id = :id;

-- name: verify_cache
UPDATE releases SET verifies_cache = 1 WHERE id = :id;

-- name: cache_mismatch
SELECT mismatch FROM project_caches WHERE project = :name AND mismatch IS NOT NULL;

-- name: turn_cache_off
INSERT INTO project_caches (project, mismatch) VALUES (:name, :mismatch)
ON CONFLICT DO UPDATE SET mismatch = :mismatch;

-- name: reset_cache
-- A number by chance, since other projects and other farms may use the same worker's cache.
INSERT INTO project_caches (project, generation) VALUES (:name, 1 + abs(random() % 1000000000000))
ON CONFLICT DO UPDATE SET generation = excluded.generation, mismatch = NULL;
