-- name: farm
SELECT id FROM farm;

-- name: has_write_ahead_log
SELECT journal_mode = 'wal' FROM pragma_journal_mode;

-- name: pause_farm
UPDATE farm SET paused = 1;

-- name: pause_targets
UPDATE targets SET resumed = 0;

-- name: queue_all_targets
UPDATE targets SET wanted = wanted + 1;
