-- name: builders
-- Builds with the same share key, the newest first, but none whose wheel a person has yanked.
SELECT * FROM cells WHERE id IN (
    SELECT max(cells.id) FROM cells LEFT JOIN wheels ON wheels.id = wheel
    WHERE cells.share_key = :share_key AND cells.id != :id AND reach IS NOT NULL AND built_for IS NULL
    GROUP BY cells.built_by HAVING count(nullif(yanked, auto_yanked)) = 0)
ORDER BY built_by DESC;

-- name: waiting_for_a_build
SELECT * FROM cells INDEXED BY cells_by_share_key
WHERE share_key = :share_key AND release = :release AND id != :id AND stage = 'build'
  AND state IN ('queued', 'running') AND id NOT IN (SELECT cell FROM waits)
ORDER BY id;

-- name: failed_with_a_reused_build
-- Cells whose reused wheel has passed nowhere, although that of the cell that built it has.
SELECT cells.* FROM cells INDEXED BY cells_by_build JOIN wheels ON wheels.id = wheel
WHERE cells.built_by = :built_by AND release = :release AND built_for IS NOT NULL
  AND state = 'failed' AND fault = 'package' AND smoked IS NULL
  AND EXISTS (SELECT 1 FROM cells AS builder JOIN wheels AS own ON own.id = builder.wheel
              WHERE builder.built_by = :built_by AND builder.built_for IS NULL
                AND own.smoked IS NOT NULL)
ORDER BY cells.id;
