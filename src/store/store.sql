-- name: farm
SELECT id FROM farm;
