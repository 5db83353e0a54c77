-- name: add_token
INSERT INTO tokens (name, role, hash, pool, created_at, projects)
VALUES (:name, :role, :hash, :pool, :created_at, :projects);

-- name: token_exists
SELECT 1 FROM tokens WHERE name = :name;

-- name: revoke_token
DELETE FROM tokens WHERE name = :name RETURNING 1;

-- name: token
SELECT name, role, pool, created_at, projects FROM tokens WHERE hash = :hash;

-- name: tokens
SELECT name, role, pool, created_at, projects FROM tokens ORDER BY created_at, name;
