-- name: ended_releases
SELECT release FROM unreported_releases
WHERE NOT EXISTS (SELECT 1 FROM cells INDEXED BY unfinished_cells
                  WHERE cells.release = unreported_releases.release
                    AND state IN ('queued', 'running'))
ORDER BY release LIMIT :limit;

-- name: mark_release_reported
DELETE FROM unreported_releases WHERE release = :id;

-- name: cells_by_state
SELECT json_group_object(state, cells)
FROM (SELECT state, count(*) AS cells FROM cells WHERE release = :id GROUP BY state);

-- name: lost_workers
SELECT name, seen_at FROM workers
WHERE expected AND NOT connected AND NOT drained AND seen_at <= :since ORDER BY name LIMIT :limit;

-- name: target_lag
SELECT behind_since FROM targets WHERE name = :name;

-- name: set_target_lag
UPDATE targets SET behind_since = :since WHERE name = :name;
