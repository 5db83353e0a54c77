-- name: copy_database
VACUUM INTO :path;

-- name: database_faults
SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
UNION ALL SELECT 'a row of ' || "table" || ' names one that ' || parent || ' lacks'
          FROM pragma_foreign_key_check;

-- name: needed_blobs
-- Those of blob_users that cannot be done without, and what each is. Of the others, a reused raw
-- wheel may have expired with the release that made it.
WITH unfinished AS (SELECT * FROM cells WHERE state IN ('queued', 'running')),
     working AS (SELECT * FROM releases WHERE id IN (SELECT release FROM unfinished)),
     needed AS (SELECT * FROM wheels
              WHERE smoked IS NOT NULL OR id IN (SELECT wheel FROM unfinished))
SELECT sha256, min(what) FROM (
    SELECT sha256, filename AS what FROM needed
    UNION ALL SELECT metadata, 'the METADATA of ' || filename FROM needed
    UNION ALL SELECT snapshot, 'the source of release ' || id FROM working
    UNION ALL SELECT value, key || ' of release ' || working.id FROM working, json_each(files)
    UNION ALL SELECT raw, 'the build of ' || name || ' in release ' || release FROM unfinished
              WHERE stage = 'stamp'
) WHERE sha256 IS NOT NULL GROUP BY sha256;

-- name: named_files
SELECT channel || '/' || filename, sha256 FROM wheels
WHERE published_at IS NOT NULL OR id IN (SELECT wheel FROM cells WHERE state = 'held');

-- name: become_another_farm
UPDATE farm SET id = lower(hex(randomblob(16)));

-- name: copy_report
SELECT max(id) AS release, created_at AS submitted_at,
       (SELECT count(DISTINCT release) FROM cells WHERE state IN ('queued', 'running'))
           AS unfinished,
       (SELECT json_group_array(name) FROM tokens WHERE pool IS NULL) AS tokens,
       (SELECT json_group_array(name) FROM targets WHERE configured) AS targets
FROM releases;
