-- Projects.

-- A project has a row from its first release, wheel or recipe.
CREATE TABLE projects (
    name  TEXT PRIMARY KEY,
    share INTEGER NOT NULL DEFAULT 1, -- its weight when projects compete for workers
    keep  INTEGER NOT NULL DEFAULT 0  -- seconds for which gc keeps its releases; 0 for the farm's
) STRICT, WITHOUT ROWID;
INSERT INTO projects (name) SELECT project FROM releases UNION SELECT project FROM wheels;

CREATE TRIGGER a_release_has_a_project AFTER INSERT ON releases
BEGIN INSERT OR IGNORE INTO projects (name) VALUES (new.project); END;

CREATE TRIGGER a_wheel_has_a_project AFTER INSERT ON wheels
BEGIN INSERT OR IGNORE INTO projects (name) VALUES (new.project); END;

-- A failure that no longer counts against its project.
ALTER TABLE cells ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER a_retry_ends_a_dismissal AFTER UPDATE OF state ON cells
WHEN new.dismissed AND old.state IN ('failed', 'cancelled') AND new.state != old.state
BEGIN UPDATE cells SET dismissed = 0 WHERE id = new.id; END;

-- JSON: the only projects that a maintainer's token may change. With none, it may change anything.
ALTER TABLE tokens ADD COLUMN projects TEXT NOT NULL DEFAULT '[]';

-- Cells that failed only because the farm has yet to build a project that they need.
CREATE TABLE blocked_cells (
    cell    INTEGER PRIMARY KEY REFERENCES cells ON DELETE CASCADE,
    project TEXT NOT NULL
) STRICT;
CREATE INDEX blocked_cells_by_project ON blocked_cells (project);

CREATE TRIGGER a_retry_unblocks_a_cell AFTER UPDATE OF state ON cells
WHEN old.state = 'failed' AND new.state != 'failed'
BEGIN DELETE FROM blocked_cells WHERE cell = new.id; END;

-- Such a cell will need its source, so its release has not ended while a recipe wants it.
DROP VIEW release_ends;
CREATE VIEW release_ends AS
SELECT releases.id,
       iif(max(open) OR releases.id IN (
               SELECT release FROM cells
               WHERE state IN ('queued', 'running', 'held')
                  OR id IN (SELECT cell FROM blocked_cells JOIN wanted_cells USING (cell))),
           0x7fffffffffffffff,
           max(created_at, ifnull(max(ifnull(finished_at, started_at)), 0))) AS ended
FROM releases LEFT JOIN jobs ON release = releases.id LEFT JOIN attempts ON job = jobs.id
WHERE NOT expired GROUP BY releases.id;
