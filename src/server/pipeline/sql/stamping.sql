-- name: failed_pythons
WITH build AS (
    SELECT coalesce(max(share_key), :share_key) AS share_key,
           coalesce(max(built_by), :built_by) AS built_by
    FROM wheels WHERE id = :wheel
), related AS MATERIALIZED (
    SELECT id, wheels.built_by IS build.built_by OR id = :wheel AS same_build
    FROM build CROSS JOIN wheels
    WHERE id = :wheel OR (wheels.share_key = build.share_key AND channel = :channel)
)
SELECT DISTINCT python FROM related AS failed CROSS JOIN failed_tests ON wheel = failed.id
WHERE torch = :torch AND cuda = :cuda AND NOT EXISTS (
    SELECT 1 FROM related AS passed CROSS JOIN tests ON tests.wheel = passed.id
    WHERE tests.python = failed_tests.python AND (passed.same_build OR NOT failed.same_build));

-- name: is_auto_yanked
SELECT yanked = auto_yanked FROM wheels WHERE id = :id;

-- name: set_build_of_wheel
UPDATE wheels SET share_key = :share_key, built_by = nullif(:built_by, 0) WHERE id = :id;
