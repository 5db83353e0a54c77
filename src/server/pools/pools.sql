-- name: set_pool_trouble
INSERT OR REPLACE INTO pool_troubles (pool, trouble) VALUES (:name, :trouble);

-- name: clear_pool_troubles
DELETE FROM pool_troubles WHERE pool = coalesce(:name, pool);
