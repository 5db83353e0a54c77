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
