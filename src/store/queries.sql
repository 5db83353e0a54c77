-- Each statement follows a line with its name. Parameters and columns are named as the fields of
-- the records in include/wheelyard/store; a reference that is 0 in C is NULL here.

-- name: farm
SELECT id FROM farm;

-- Releases.

-- name: add_release
INSERT INTO releases (project, matrix, source, files, rebuild, attached, created_at)
VALUES (:project, :matrix, :source, :files, :rebuild, :attached, :created_at);

-- name: save_release
UPDATE releases SET snapshot = :snapshot, revision = :revision, source_version = :source_version
WHERE id = :id;

-- name: release
SELECT id, project, source, files, rebuild, attached, snapshot, revision, source_version, created_at
FROM releases WHERE id = coalesce(nullif(:id, 0), (SELECT max(id) FROM releases));

-- name: releases
SELECT id, project, source, files, rebuild, attached, snapshot, revision, source_version, created_at
FROM releases ORDER BY id DESC LIMIT :limit;

-- name: stranded_releases
SELECT DISTINCT release FROM jobs JOIN releases ON releases.id = release WHERE open AND attached;

-- Cells.

-- name: add_cell
INSERT INTO cells (release, name, target, recipe, state, stage, fault, reason, notes, wheel, reused)
VALUES (:release, :name, :target, :recipe, :state, :stage, :fault, :reason, :notes,
        nullif(:wheel, 0), :reused);

-- name: save_cell
UPDATE cells
SET state = :state, stage = :stage, fault = :fault, reason = :reason, notes = :notes,
    build_key = :build_key, key = :key, raw = :raw, raw_name = :raw_name, profile = :profile,
    built_by = nullif(:built_by, 0), wheel = nullif(:wheel, 0), reused = :reused
WHERE id = :id;

-- name: cell
SELECT * FROM cells WHERE id = :id;

-- name: cells
SELECT * FROM cells WHERE release = :release ORDER BY id;

-- name: earlier_cell
-- The best earlier work on the same build: published under the same key, or else just built.
SELECT cells.* FROM cells LEFT JOIN wheels ON wheels.id = wheel
WHERE build_key = :build_key AND cells.id != :id AND raw IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM cells AS twin JOIN wheels AS gone ON gone.id = twin.wheel
                  WHERE twin.build_key = :build_key AND twin.raw = cells.raw
                    AND gone.yanked IS NOT NULL)
ORDER BY (state = 'published' AND key = :key) DESC, cells.id DESC LIMIT 1;

-- name: cell_reports
SELECT name AS id, json_extract(cells.target, '$.torch') AS torch,
       json_extract(cells.target, '$.cuda') AS cuda,
       json_extract(cells.target, '$.python') AS python, json_extract(cells.target, '$.os') AS os,
       state, stage, fault, reason, notes, reused, filename AS wheel, sha256,
       iif(state = 'published', channel, NULL) AS channel,
       (SELECT sum(coalesce(finished_at, :now) - started_at) / 1000
        FROM jobs JOIN attempts ON job = jobs.id
        WHERE jobs.release = cells.release AND cell = cells.id) AS seconds,
       (SELECT worker FROM jobs JOIN attempts ON job = jobs.id
        WHERE jobs.release = cells.release AND cell = cells.id AND outcome = 'running') AS worker
FROM cells LEFT JOIN wheels ON wheels.id = cells.wheel
WHERE release = :release AND (:name IS NULL OR name = :name) ORDER BY cells.id;

-- Jobs and attempts.

-- name: add_job
INSERT INTO jobs (release, cell, demand) VALUES (:release, nullif(:cell, 0), :demand);

-- name: close_job
UPDATE jobs SET open = 0 WHERE id = :id;

-- name: cancel_attempts
UPDATE attempts SET outcome = 'cancelled', finished_at = :now WHERE job = :id AND outcome = 'running';

-- name: job
SELECT * FROM jobs WHERE id = :id;

-- name: open_job_of
SELECT id FROM jobs WHERE release = :release AND cell IS nullif(:cell, 0) AND open;

-- name: open_jobs
SELECT jobs.id, release, cell, demand, last.id AS attempt, last.worker,
       last.outcome = 'running' AS leased,
       (SELECT count(*) FROM attempts WHERE job = jobs.id AND outcome != 'running') AS faults
FROM jobs LEFT JOIN attempts AS last
     ON last.id = (SELECT max(id) FROM attempts WHERE job = jobs.id)
    AND last.outcome IN ('running', 'lost')
WHERE open AND jobs.id > :after AND (:release = 0 OR release = :release) ORDER BY jobs.id;

-- name: last_attempt
SELECT max(id) FROM attempts;

-- name: add_attempt
INSERT INTO attempts (id, job, worker, outcome, started_at) VALUES (:id, :job, :worker, 'running', :now);

-- name: set_outcome
UPDATE attempts SET outcome = :outcome, result = :result,
                    finished_at = iif(:outcome = 'running', NULL, :now)
WHERE id = :id;

-- name: attempts
SELECT attempts.*, json_extract(demand, '$.stage') AS stage, cells.name AS cell,
       (SELECT start + length(bytes) FROM logs WHERE attempt = attempts.id
        ORDER BY start DESC LIMIT 1) AS log_size
FROM attempts JOIN jobs ON jobs.id = job LEFT JOIN cells ON cells.id = jobs.cell
WHERE attempts.id IN (
    SELECT attempts.id FROM jobs JOIN attempts ON job = jobs.id LEFT JOIN cells ON cells.id = cell
    WHERE jobs.release = :release AND (:name IS NULL OR cell IS NULL OR name = :name)
    UNION SELECT built_by FROM cells WHERE release = :release AND name = :name)
ORDER BY attempts.id;

-- Logs.

-- name: log_size
SELECT start + length(bytes) FROM logs WHERE attempt = :attempt ORDER BY start DESC LIMIT 1;

-- name: append_log
INSERT INTO logs (attempt, start, bytes) VALUES (:attempt, :start, :bytes);

-- name: read_log
SELECT substr(bytes, max(:start - start, 0) + 1) FROM logs
WHERE attempt = :attempt AND start < :start + :limit
  AND start >= (SELECT max(start) FROM logs WHERE attempt = :attempt AND start <= :start)
ORDER BY start;

-- The catalog.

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

-- name: offered_projects
SELECT DISTINCT project FROM wheels WHERE published_at IS NOT NULL OR origin IS NOT NULL;

-- name: offered_tags
SELECT DISTINCT tags FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL);

-- name: offered_pins
SELECT DISTINCT torch_pin FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL);

-- name: offered_ids
-- Newest version first. With no :tags or no :pins, any will do.
SELECT id FROM wheels INDEXED BY offered_wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL)
  AND (:tags IS NULL OR tags IN (SELECT value FROM json_each(:tags)))
  AND (:pins IS NULL OR torch_pin IN (SELECT value FROM json_each(:pins)))
  AND (:not_ruled_out IS NULL OR NOT instr(ruled_out, :not_ruled_out))
ORDER BY version COLLATE pep440 DESC, id DESC LIMIT :limit;

-- name: set_manifest
INSERT OR REPLACE INTO manifests (wheel, outline, manifest) VALUES (:wheel, :outline, :manifest);

-- name: outline
SELECT outline FROM manifests WHERE wheel = :id;

-- name: manifest
SELECT manifest FROM manifests WHERE wheel = :id;
