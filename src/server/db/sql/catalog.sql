-- name: add_wheel
INSERT INTO wheels (project, version, build, tags, torch_pin, filename, sha256, size, origin,
                    target, channel, stamp_key, ruled_out)
VALUES (:project, :version, :build, :tags, :torch_pin, :filename, :sha256, :size, :origin,
        :target, :channel, :stamp_key, :ruled_out);

-- name: save_wheel
UPDATE wheels
SET tags = :tags, torch_pin = :torch_pin, filename = :filename, sha256 = :sha256, size = :size,
    metadata = :metadata, origin = :origin, target = :target, channel = :channel,
    audited = :audited, smoked = :smoked, evidence = :evidence,
    published_at = nullif(:published_at, 0), yanked = :yanked, ruled_out = :ruled_out
WHERE id = :id;

-- name: wheel
SELECT * FROM wheels WHERE id = :id;

-- name: wheel_by_sha256
SELECT * FROM wheels WHERE sha256 = :key;

-- name: wheel_by_stamp_key
SELECT * FROM wheels WHERE stamp_key = :key AND yanked IS NULL ORDER BY id DESC LIMIT 1;

-- name: wheel_in_channel
SELECT * FROM wheels WHERE channel = :channel AND filename = :filename;

-- name: wheels_of_version
SELECT * FROM wheels WHERE project = :project AND version = :version ORDER BY id;

-- name: siblings
SELECT * FROM wheels INDEXED BY sibling_wheels
WHERE project = :project AND version = :version AND channel = :channel
  AND json_extract(target, '$.variant') IS :variant
ORDER BY id;

-- name: channels
SELECT DISTINCT channel FROM wheels WHERE published_at IS NOT NULL ORDER BY channel;

-- name: channel_projects
SELECT DISTINCT project FROM wheels WHERE channel = :channel AND published_at IS NOT NULL
ORDER BY project;

-- name: channel_wheels
SELECT wheels.id, version, filename, sha256, size, metadata, published_at, yanked,
       json_extract(outline, '$.requires_python') AS requires_python
FROM wheels JOIN manifests ON wheel = wheels.id
WHERE channel = :channel AND project = :project AND published_at IS NOT NULL ORDER BY wheels.id;

-- name: listed_projects
SELECT DISTINCT project FROM wheels WHERE published_at IS NOT NULL OR origin IS NOT NULL;

-- name: unpublished_imports
SELECT project, origin FROM wheels WHERE published_at IS NULL AND origin IS NOT NULL;

-- name: listed_tags
SELECT DISTINCT tags FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL);

-- name: listed_pins
SELECT DISTINCT torch_pin FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL);

-- name: listed_ids
-- Newest version first. With no :tags or no :pins, any will do.
SELECT id FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL)
  AND (:tags IS NULL OR tags IN (SELECT value FROM json_each(:tags)))
  AND (:pins IS NULL OR torch_pin IN (SELECT value FROM json_each(:pins)))
  AND (:not_ruled_out IS NULL OR NOT instr(ruled_out, :not_ruled_out))
ORDER BY version COLLATE pep440 DESC, id DESC LIMIT :limit;

-- name: next_stale
SELECT id FROM wheels
WHERE id > :after AND (published_at IS NOT NULL OR origin IS NOT NULL OR smoked IS NOT NULL)
  AND NOT instr(ruled_out, :key)
ORDER BY id LIMIT 1;

-- name: set_cached_verdicts
UPDATE wheels SET ruled_out = :keys WHERE id = :id;

-- name: add_test
INSERT OR REPLACE INTO tests (wheel, python, evidence)
VALUES (:wheel, coalesce(:python, ''), :evidence);

-- name: test
SELECT evidence FROM tests WHERE wheel = :wheel AND python = :python;

-- name: tested_pythons
SELECT python FROM tests WHERE wheel = :id UNION SELECT python FROM failed_tests WHERE wheel = :id;

-- name: tested_with
SELECT wheels.* FROM json_each((
    SELECT json_extract(result, '$.inputs')
    FROM cells JOIN jobs ON jobs.release = cells.release AND cell = cells.id
         JOIN attempts ON job = jobs.id
    WHERE cells.wheel = :wheel AND outcome = 'passed' AND json_extract(demand, '$.stage') = 'smoke'
      AND json_extract(demand, '$.target.python') = :python
      AND json_extract(result, '$.inputs.":wheel"') = :sha256
    ORDER BY attempts.id DESC LIMIT 1)) AS input
CROSS JOIN wheels ON sha256 = input.value
WHERE input.key LIKE ':farm:%';

-- name: add_failed_test
INSERT OR REPLACE INTO failed_tests (wheel, python, torch, cuda, reason)
VALUES (:wheel, :python, :torch, :cuda, :reason);

-- name: failed_tests
SELECT torch, cuda, python, reason FROM failed_tests WHERE wheel = :wheel AND python = :python;

-- name: set_manifest
INSERT OR REPLACE INTO manifests (wheel, outline, manifest) VALUES (:wheel, :summary, :manifest);

-- name: manifest_summary
SELECT outline FROM manifests WHERE wheel = :id;

-- name: manifest
SELECT manifest FROM manifests WHERE wheel = :id;
