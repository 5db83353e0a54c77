-- name: project_settings
SELECT share, keep FROM projects WHERE name = :name;

-- name: project_names
SELECT name FROM projects ORDER BY name;

-- name: save_project_settings
UPDATE projects SET share = :share, keep = :keep WHERE name = :name;

-- name: any_project_has_retention
SELECT 1 FROM projects WHERE keep > 0 LIMIT 1;

-- name: dismiss_failures
UPDATE cells SET dismissed = 1
WHERE release IN (SELECT id FROM releases WHERE project = :name)
  AND state IN ('failed', 'cancelled');
