-- name: auto_yank
UPDATE wheels SET yanked = :reason, auto_yanked = :reason WHERE id = :id;

-- name: published_with_share_key
SELECT * FROM wheels
WHERE id IN (SELECT :wheel UNION SELECT id FROM wheels WHERE share_key = :share_key AND channel = :channel)
  AND +channel = :channel AND published_at IS NOT NULL AND yanked IS NULL
ORDER BY id;

-- name: cells_to_restamp
-- The release's own cells that published the wheel, and the latest under each name that it lacks.
SELECT * FROM cells WHERE id IN (
    SELECT max(id) FROM cells AS served WHERE wheel = :wheel AND state = 'published'
      AND (release = :release
           OR NOT EXISTS (SELECT 1 FROM cells WHERE release = :release AND name = served.name))
    GROUP BY name)
ORDER BY id;
