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

-- Alerts.

-- The configuration says what each webhook is; this, how it is doing. Its URL is never stored.
CREATE TABLE webhooks (
    name       TEXT PRIMARY KEY,
    configured INTEGER NOT NULL,
    failures   INTEGER NOT NULL DEFAULT 0, -- requests in a row
    problem    TEXT,                       -- that of the last request
    retry_at   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Those that a webhook has yet to accept.
CREATE TABLE alerts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook    TEXT NOT NULL REFERENCES webhooks,
    uuid       TEXT NOT NULL,
    event      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    text       TEXT NOT NULL,
    details    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX alerts_by_webhook ON alerts (webhook, id);

-- A release is here from the end of one of its cells until its own end has been announced.
CREATE TABLE unreported_releases (
    release INTEGER PRIMARY KEY REFERENCES releases ON DELETE CASCADE
) STRICT;

CREATE TRIGGER an_ended_cell_may_end_its_release AFTER UPDATE OF state ON cells
WHEN new.state != old.state AND new.state NOT IN ('queued', 'running')
BEGIN
    INSERT OR IGNORE INTO unreported_releases
    SELECT id FROM releases
    WHERE id = new.release AND NOT attached AND EXISTS (SELECT 1 FROM webhooks WHERE configured);
END;

-- When it fell behind; 0 while it is not, and -1 once that has been announced.
ALTER TABLE targets ADD COLUMN behind_since INTEGER NOT NULL DEFAULT 0;

-- It has joined, and has neither said that it is leaving nor been announced as lost.
ALTER TABLE workers ADD COLUMN expected INTEGER NOT NULL DEFAULT 0;
