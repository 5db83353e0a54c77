-- name: failed_pythons
WITH build AS (
    SELECT coalesce(max(share_key), :share_key) AS share_key,
           coalesce(max(built_by), :built_by) AS built_by
    FROM wheels WHERE id = :wheel
), kin AS MATERIALIZED (
    SELECT id, wheels.built_by IS build.built_by OR id = :wheel AS same_build
    FROM build CROSS JOIN wheels
    WHERE id = :wheel OR (wheels.share_key = build.share_key AND channel = :channel)
)
SELECT DISTINCT python FROM kin AS failed CROSS JOIN failed_tests ON wheel = failed.id
WHERE torch = :torch AND cuda = :cuda AND NOT EXISTS (
    SELECT 1 FROM kin AS passed CROSS JOIN tests ON tests.wheel = passed.id
    WHERE tests.python = failed_tests.python AND (passed.same_build OR NOT failed.same_build));

-- name: offered_kin
SELECT * FROM wheels
WHERE id IN (SELECT :wheel UNION SELECT id FROM wheels WHERE share_key = :share_key AND channel = :channel)
  AND +channel = :channel AND published_at IS NOT NULL AND yanked IS NULL
ORDER BY id;

-- name: cells_to_serve_again
-- The release's own cells that published the wheel, and the latest under each name that it lacks.
SELECT * FROM cells WHERE id IN (
    SELECT max(id) FROM cells AS served WHERE wheel = :wheel AND state = 'published'
      AND (release = :release
           OR NOT EXISTS (SELECT 1 FROM cells WHERE release = :release AND name = served.name))
    GROUP BY name)
ORDER BY id;
