-- name: wait_would_close_a_cycle
WITH RECURSIVE chain (id) AS (
    SELECT :awaited UNION SELECT awaited FROM waits JOIN chain ON cell = chain.id)
SELECT 1 FROM chain WHERE id = :id;

-- name: begin_wait
INSERT OR REPLACE INTO waits (cell, awaited) VALUES (:id, :awaited);

-- name: forget_wait
DELETE FROM waits WHERE cell = :id;

-- name: end_waits_for
UPDATE waits SET awaited = NULL WHERE awaited = :id;

-- name: note_lost_dependency
UPDATE cells
SET notes = json_insert(notes, '$[#]', (
    SELECT printf('release %d gave no wheel of %s, so the channel''s last or the index''s is used',
                  id, project)
    FROM releases WHERE id = :release))
WHERE id IN (SELECT cell FROM waits WHERE awaited = :id) AND release != :release;

-- name: alert_dependents
INSERT OR IGNORE INTO waits (cell)
SELECT id FROM cells INDEXED BY unfinished_cells
WHERE state IN ('queued', 'running') AND state = 'queued' AND stage IN ('build', 'smoke')
  AND instr(requires, json_quote(:name))
UNION ALL SELECT cell FROM blocked_cells WHERE project = :name;

-- name: block_cell
INSERT OR REPLACE INTO blocked_cells (cell, project) VALUES (:id, :project);

-- name: due_blocked_cells
-- Less those that a later release has run again, or that nobody wants any more.
SELECT cells.* FROM waits CROSS JOIN blocked_cells USING (cell) CROSS JOIN cells ON cells.id = cell
                    CROSS JOIN releases ON releases.id = release
WHERE awaited IS NULL AND state = 'failed' AND NOT expired
  AND (cell IN (SELECT cell FROM wanted_cells WHERE wanted_cells.cell = cells.id) OR (
       NOT dismissed AND NOT EXISTS (
           SELECT 1 FROM releases AS later CROSS JOIN cells AS again ON again.release = later.id
           WHERE later.project = releases.project AND later.id > releases.id
             AND again.name = cells.name)));

-- name: due_waits
SELECT cell FROM waits WHERE awaited IS NULL ORDER BY cell;

-- name: forget_due_waits
DELETE FROM waits WHERE awaited IS NULL;

-- name: waits_on_other_releases
SELECT cells.* FROM waits CROSS JOIN cells ON cells.id = cell
                    CROSS JOIN cells AS other ON other.id = awaited
WHERE cells.release = :id AND other.release != :id;
