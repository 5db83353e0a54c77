-- name: attempt_settings
SELECT releases.source, cells.recipe, json_extract(result, '$.environment') AS environment, unmasked
FROM attempts JOIN jobs ON jobs.id = job JOIN releases ON releases.id = jobs.release
     LEFT JOIN cells ON cells.id = jobs.cell
WHERE attempts.id = :id;
