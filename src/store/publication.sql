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
