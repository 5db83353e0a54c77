-- name: misses
SELECT * FROM misses ORDER BY turn;

-- name: forget_misses
DELETE FROM misses;

-- name: save_misses
INSERT INTO misses (turn, project, torch, cuda, python, os, gpu, driver, glibc, version, variant,
                    count, asked_at)
SELECT key, json_extract(value, '$.project'), json_extract(value, '$.torch'),
       json_extract(value, '$.cuda'), json_extract(value, '$.python'), json_extract(value, '$.os'),
       json_extract(value, '$.gpu'), json_extract(value, '$.driver'), json_extract(value, '$.glibc'),
       json_extract(value, '$.version'), json_extract(value, '$.variant'),
       json_extract(value, '$.count'), json_extract(value, '$.asked_at')
FROM json_each(:misses);
