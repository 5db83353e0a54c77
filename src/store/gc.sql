-- A release's `turn` to expire is its id, or never while it has work; see the view release_turns.

-- name: blob_users
-- Each blob that is needed, with the last release that needs it.
SELECT sha256, max(turn) FROM (
    SELECT snapshot AS sha256, turn FROM releases JOIN release_turns USING (id)
    UNION ALL SELECT value, turn FROM releases JOIN release_turns USING (id), json_each(files)
    UNION ALL SELECT raw, turn FROM cells JOIN release_turns ON release_turns.id = release
    UNION ALL SELECT value, turn
              FROM cells JOIN release_turns ON release_turns.id = release
                   JOIN wheels ON wheels.id = wheel, json_each(json_array(sha256, metadata))
    UNION ALL SELECT value, 0x7fffffffffffffff FROM wheels, json_each(json_array(sha256, metadata))
              WHERE smoked IS NOT NULL
) WHERE sha256 IS NOT NULL GROUP BY sha256;

-- name: log_sizes
SELECT turn, sum(length(bytes))
FROM logs JOIN attempts ON attempts.id = attempt JOIN jobs ON jobs.id = job
     JOIN release_turns ON release_turns.id = release
GROUP BY turn;

-- name: last_git_release
SELECT max(turn) FROM releases JOIN release_turns USING (id)
WHERE json_extract(source, '$.git') IS NOT NULL;

-- name: database_size
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size;

-- name: last_release_before
SELECT max(id) FROM releases WHERE created_at < :time;

-- name: expire_releases
UPDATE releases SET expired = 1 WHERE id IN (SELECT id FROM release_turns WHERE turn <= :id)
RETURNING id;

-- name: drop_expired_logs
DELETE FROM logs WHERE attempt IN (
    SELECT attempts.id FROM releases JOIN jobs ON release = releases.id JOIN attempts ON job = jobs.id
    WHERE expired);

-- name: unlist_expired_wheels
-- Their names stay taken (I2), but no later cell may count on their bytes.
UPDATE wheels SET stamp_key = NULL
WHERE stamp_key IS NOT NULL AND smoked IS NULL AND NOT EXISTS (
    SELECT 1 FROM cells JOIN release_turns ON release_turns.id = release WHERE wheel = wheels.id);

-- name: copy_database
VACUUM INTO :path;

-- name: published_files
SELECT channel || '/' || filename, sha256 FROM wheels WHERE published_at IS NOT NULL;

-- name: become_another_farm
UPDATE farm SET id = lower(hex(randomblob(16)));
