-- Releases expire in the order in which they ended; see the view release_ends.

-- name: blob_users
-- Each blob that is of use, with the end of the last release that uses it.
WITH ends AS MATERIALIZED (SELECT * FROM release_ends)
SELECT sha256, max(ended) FROM (
    SELECT snapshot AS sha256, ended FROM releases JOIN ends USING (id)
    UNION ALL SELECT value, ended FROM releases JOIN ends USING (id), json_each(files)
    UNION ALL SELECT raw, ended FROM ends JOIN cells ON release = ends.id
    UNION ALL SELECT value, ended
              FROM ends JOIN cells ON release = ends.id
                   JOIN wheels ON wheels.id = wheel, json_each(json_array(sha256, metadata))
    UNION ALL SELECT value, 0x7fffffffffffffff FROM wheels, json_each(json_array(sha256, metadata))
              WHERE smoked IS NOT NULL
) WHERE sha256 IS NOT NULL GROUP BY sha256;

-- name: log_sizes
SELECT ended, sum(length(bytes))
FROM release_ends JOIN jobs ON release = release_ends.id JOIN attempts ON job = jobs.id
     JOIN logs ON attempt = attempts.id
GROUP BY release_ends.id;

-- name: end_of_git_releases
SELECT max(ended) FROM releases JOIN release_ends USING (id)
WHERE json_extract(source, '$.git') IS NOT NULL;

-- name: releases_past_keeping
-- A project's own time comes before the farm's. With neither, the comparison is NULL.
SELECT id FROM release_ends JOIN releases USING (id) JOIN projects ON name = project
WHERE ended <= :now - 1000 * coalesce(nullif(keep, 0), nullif(:keep, 0));

-- name: releases_ended_by
SELECT id FROM release_ends WHERE ended <= :time;

-- name: expire_release
UPDATE releases SET expired = 1 WHERE id = :id;

-- name: expired_logs
SELECT logs.rowid
FROM releases JOIN jobs ON release = releases.id JOIN attempts ON job = jobs.id
     JOIN logs ON attempt = attempts.id
WHERE expired ORDER BY 1;

-- name: drop_log
DELETE FROM logs WHERE rowid = :id;

-- name: expired_wheels
SELECT id FROM wheels
WHERE stamp_key IS NOT NULL AND smoked IS NULL AND NOT EXISTS (
    SELECT 1 FROM cells JOIN releases ON releases.id = release
    WHERE wheel = wheels.id AND NOT expired);

-- name: unlist_wheel
-- Its name stays taken (I2), but no later cell may count on its bytes.
UPDATE wheels SET stamp_key = NULL WHERE id = :id;
