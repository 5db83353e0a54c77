-- name: add_token
INSERT INTO tokens (name, role, hash, pool, created_at)
VALUES (:name, :role, :hash, :pool, :created_at);

-- name: token_exists
SELECT 1 FROM tokens WHERE name = :name;

-- name: revoke_token
DELETE FROM tokens WHERE name = :name RETURNING 1;

-- name: token
SELECT name, role, pool, created_at FROM tokens WHERE hash = :hash;

-- name: tokens
SELECT name, role, pool, created_at FROM tokens ORDER BY created_at, name;
