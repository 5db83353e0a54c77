-- name: package_cards
-- Grouping by version first spares most comparisons of versions, which are slow.
SELECT project,
       ifnull(max(version COLLATE pep440) FILTER (WHERE wheels > 0), max(version COLLATE pep440))
           AS version,
       sum(wheels) AS wheels, max(published_at) AS published_at,
       json_group_array(DISTINCT torch) FILTER (WHERE wheels > 0 AND torch IS NOT NULL) AS torches
FROM (SELECT project, version, sum(yanked IS NULL) AS wheels, max(published_at) AS published_at,
             iif(published_at IS NULL, NULL, substr(channel, instr(channel, '/torch') + 6)) AS torch
      FROM wheels
      WHERE (published_at IS NOT NULL OR origin IS NOT NULL) AND project = ifnull(:project, project)
        AND (:only IS NULL OR sha256 IN (SELECT value FROM json_each(:only)))
      GROUP BY project, version, torch)
GROUP BY project ORDER BY project;

-- name: package_origin
SELECT metadata,
       (SELECT json_extract(source, '$.git') FROM cells JOIN releases ON releases.id = release
        WHERE wheel = wheels.id ORDER BY cells.id DESC LIMIT 1) AS git
FROM wheels WHERE project = :project AND version = :version AND published_at IS NOT NULL
ORDER BY id DESC LIMIT 1;

-- name: package_wheels
SELECT filename AS wheel, sha256, version, tags, build, size, published_at, yanked,
       'whl/' || channel || '/' || project || '/' || replace(filename, '+', '%2B') AS url,
       json_extract(target, '$.torch') AS torch, json_extract(target, '$.cuda') AS cuda,
       json_extract(target, '$.os') AS os, json_extract(target, '$.variant') AS variant,
       json_extract(target, '$.torch_source') AS torch_source,
       (SELECT json_group_array(DISTINCT json_extract(cells.target, '$.python')) FROM cells
        WHERE wheel = wheels.id AND state = 'published'
          AND json_extract(cells.target, '$.torch', '$.cuda')
              = json_extract(wheels.target, '$.torch', '$.cuda')) AS pythons
FROM wheels WHERE project = :project AND published_at IS NOT NULL
UNION ALL
SELECT filename, sha256, version, tags, build, size, NULL, yanked,
       NULL, NULL, NULL, NULL, NULL, NULL, '[]'
FROM wheels WHERE project = :project AND published_at IS NULL AND origin IS NOT NULL
ORDER BY version COLLATE pep440 DESC, torch COLLATE pep440 DESC, cuda COLLATE pep440 DESC, os,
         variant, tags, build DESC, wheel;
