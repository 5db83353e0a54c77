-- name: release_tallies
SELECT recent.id AS release, project, revision, created_at,
       sum(state = 'queued') AS queued, sum(state = 'running') AS running,
       sum(state = 'published') AS published, sum(state = 'held') AS held,
       sum(state = 'failed') AS failed, sum(state = 'cancelled') AS cancelled,
       sum(state = 'skipped') AS skipped
FROM (SELECT id, project, revision, created_at FROM releases
      WHERE project = ifnull(:project, project) ORDER BY id DESC LIMIT :limit OFFSET :offset) AS recent
LEFT JOIN cells ON cells.release = recent.id
GROUP BY recent.id ORDER BY recent.id DESC;

-- name: release_count
SELECT count(*) FROM releases WHERE project = ifnull(:project, project);

-- name: project_tallies
SELECT project, max(version COLLATE pep440) AS version, sum(wheels) AS wheels
FROM (SELECT project, version, count(*) AS wheels FROM wheels
      WHERE (published_at IS NOT NULL OR origin IS NOT NULL) AND yanked IS NULL
      GROUP BY project, version)
GROUP BY project ORDER BY project;

-- name: published_build_configs
SELECT DISTINCT json_extract(target, '$.torch') AS torch, json_extract(target, '$.cuda') AS cuda,
       json_extract(target, '$.python') AS python, json_extract(target, '$.os') AS os
FROM (SELECT DISTINCT target FROM wheels WHERE published_at IS NOT NULL) ORDER BY 1, 2, 3, 4;

-- name: published_variants
SELECT DISTINCT json_extract(target, '$.variant') AS variant FROM wheels
WHERE project = :project AND published_at IS NOT NULL AND variant IS NOT NULL ORDER BY variant;

-- name: search_wheels
SELECT version, filename, sha256, size, published_at, yanked FROM wheels
WHERE project = :project AND (published_at IS NOT NULL OR origin IS NOT NULL)
  AND instr(lower(filename), lower(:text))
ORDER BY version COLLATE pep440 DESC, id DESC LIMIT :limit;

-- name: channel_generation
SELECT count FROM channel_changes;
