-- name: hold
INSERT OR IGNORE INTO holds (release) VALUES (:id);

-- name: is_held
SELECT 1 FROM holds WHERE release = :id;

-- name: end_hold
DELETE FROM holds WHERE release = :id;

-- name: held_wheels
SELECT wheels.*, json_extract(outline, '$.requires_python') AS requires_python
FROM wheels JOIN manifests ON manifests.wheel = wheels.id
WHERE wheels.id IN (SELECT wheel FROM cells WHERE release = :id AND state = 'held')
ORDER BY wheels.id;

-- name: publishing_cells
SELECT * FROM cells WHERE wheel = :id AND state = 'published' ORDER BY id;

-- name: build_result
SELECT result FROM attempts WHERE id = :id;

-- name: audit_result
SELECT result FROM cells JOIN jobs ON jobs.release = cells.release AND cell = cells.id
                         JOIN attempts ON job = jobs.id
WHERE cells.id = :id AND json_extract(demand, '$.stage') = 'audit' AND outcome = 'passed'
ORDER BY attempts.id DESC LIMIT 1;

-- name: cells_to_promote
-- A cell that found its wheel already published was not held, but may have been outranked since.
SELECT id FROM cells WHERE release = :id AND state IN ('held', 'published') ORDER BY id;

-- name: other_pythons
SELECT id, target, state, stage, share_key, wheel FROM cells
WHERE release = :release AND name > :prefix AND name < :prefix || '~' AND name GLOB :pattern
  AND id != :id
ORDER BY id;

-- name: later_publisher
-- A cell that published this wheel for a release that takes precedence. An import takes none.
SELECT cells.* FROM cells INDEXED BY cells_of_a_wheel JOIN releases ON releases.id = release
WHERE wheel = :wheel AND state = 'published' AND name = :name AND build_key IS NOT NULL
  AND precedence > (SELECT precedence FROM releases WHERE id = :release)
ORDER BY precedence DESC LIMIT 1;
