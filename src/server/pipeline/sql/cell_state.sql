-- No other file has a statement that updates cells.state.

-- name: cell_state
SELECT release, name, state FROM cells WHERE id = :id;

-- name: save_cell
UPDATE cells
SET state = :state, stage = :stage, fault = :fault, reason = :reason, notes = :notes,
    build_key = :build_key, key = :key, raw = :raw, raw_name = :raw_name, profile = :profile,
    built_by = nullif(:built_by, 0), share_key = :share_key, reach = :reach,
    built_for = :built_for, wheel = nullif(:wheel, 0), reused = :reused,
    build_dependencies = :build_dependencies, smoke_dependencies = :smoke_dependencies,
    requires = :requires
WHERE id = :id;

-- name: set_cell_state
UPDATE cells SET state = :state, fault = 'none', reason = :reason WHERE id = :id;

-- name: cells_of_job
-- A snapshot's job stands for every cell that waits for it. The scheduler may still mention a job
-- that is closed, since it hears of a run of cancellations one by one.
SELECT cell FROM jobs WHERE id = :id AND open AND cell IS NOT NULL
UNION ALL
SELECT cells.id FROM jobs JOIN cells USING (release)
WHERE jobs.id = :id AND open AND cell IS NULL AND stage = 'snapshot'
  AND state IN ('queued', 'running');
