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

-- Recipes.

-- What the farm's recipes want, as the last `sync` found it.
CREATE TABLE recipes (
    file    TEXT PRIMARY KEY, -- its path in the folder of recipes
    project TEXT,             -- NULL if it has never been readable
    source  TEXT,             -- the tag, branch, requirement or folder, for people to read
    version TEXT,             -- what its tag or its sdist promises, if either does
    digest  TEXT,             -- changes whenever this row or its wanted cells must
    problem TEXT,             -- why the last sync passed over it; it then wants what it did before
    first_source TEXT         -- a hash of its source, as that was at its first sync
) STRICT;
CREATE INDEX recipes_by_project ON recipes (project);

CREATE TABLE wanted_cells (
    recipe TEXT NOT NULL REFERENCES recipes ON DELETE CASCADE,
    name   TEXT NOT NULL, -- as in cells, and so is the next
    target TEXT NOT NULL,
    cell   INTEGER REFERENCES cells ON DELETE SET NULL, -- the one that answers it; NULL if missing
    PRIMARY KEY (recipe, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX wanted_cells_by_cell ON wanted_cells (cell);

CREATE TABLE last_sync (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    ended_at INTEGER NOT NULL,
    problem  TEXT -- why it submitted nothing, such as an index that is down
) STRICT;

CREATE TRIGGER a_recipe_has_a_project AFTER INSERT ON recipes WHEN new.project IS NOT NULL
BEGIN
    INSERT INTO projects (name) SELECT new.project WHERE new.project NOT IN (SELECT name FROM projects);
END;

CREATE TRIGGER a_changed_recipe_has_a_project AFTER UPDATE OF project ON recipes
WHEN new.project IS NOT NULL
BEGIN
    INSERT INTO projects (name) SELECT new.project WHERE new.project NOT IN (SELECT name FROM projects);
END;

-- A dismissal has no effect for as long as any recipe wants the cell.
CREATE TRIGGER a_dropped_cell_is_dismissed AFTER DELETE ON wanted_cells
BEGIN
    UPDATE cells SET dismissed = 1 WHERE id = old.cell AND state != 'published';
END;

-- Compiles.

-- A helper compiles some files of a build into the farm's cache. It never decides the job.
ALTER TABLE attempts ADD COLUMN helps INTEGER NOT NULL DEFAULT 0;

ALTER TABLE releases ADD COLUMN verifies_cache INTEGER NOT NULL DEFAULT 0;

-- A project has a row once its compile cache has been reset, or has given a wrong result.
CREATE TABLE project_caches (
    project    TEXT PRIMARY KEY,
    generation INTEGER NOT NULL DEFAULT 0, -- is in every key, so that a reset leaves none valid
    mismatch   TEXT                        -- why the cache is off; NULL while it is on
) STRICT;

-- The sums of each cell's attempts, as in WyCompiles, so that no report reads their results.
CREATE TABLE compiles (
    cell           INTEGER PRIMARY KEY REFERENCES cells,
    release        INTEGER NOT NULL REFERENCES releases,
    total          INTEGER NOT NULL,
    cache_hits     INTEGER NOT NULL,
    spent_ms       INTEGER NOT NULL,
    saved_ms       INTEGER NOT NULL,
    verified       INTEGER NOT NULL,
    kernels        INTEGER NOT NULL,
    kernels_shared INTEGER NOT NULL
) STRICT;
CREATE INDEX compiles_by_release ON compiles (release);

-- Every attempt spends time. The rest is of the last one that links, since it sees every file.
CREATE TRIGGER count_compiles AFTER UPDATE OF result ON attempts
WHEN json_extract(new.result, '$.compiles') IS NOT NULL
     AND json_extract(old.result, '$.compiles') IS NULL
BEGIN
    INSERT INTO compiles
    SELECT cell, release, 0, 0, 0, 0, 0, 0, 0 FROM jobs
    WHERE id = new.job AND cell IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM compiles WHERE compiles.cell = jobs.cell);

    UPDATE compiles
    SET spent_ms = spent_ms + coalesce(json_extract(new.result, '$.compiles.spent_ms'), 0)
    WHERE cell = (SELECT cell FROM jobs WHERE id = new.job);

    UPDATE compiles
    SET total = coalesce(json_extract(new.result, '$.compiles.total'), 0),
        cache_hits = coalesce(json_extract(new.result, '$.compiles.cache_hits'), 0),
        saved_ms = coalesce(json_extract(new.result, '$.compiles.saved_ms'), 0),
        verified = coalesce(json_extract(new.result, '$.compiles.verified'), 0),
        kernels = coalesce(json_extract(new.result, '$.compiles.kernels'), 0),
        kernels_shared = coalesce(json_extract(new.result, '$.compiles.kernels_shared'), 0)
    WHERE cell = (SELECT cell FROM jobs WHERE id = new.job) AND NOT new.helps;
END;

-- Pools.

-- Why a pool is starting no workers. `status` reads it here, even without asking the coordinator.
CREATE TABLE pool_troubles (pool TEXT PRIMARY KEY, trouble TEXT NOT NULL) STRICT;

-- Demand.

-- The stacks for which `which` found nothing: a copy of what the coordinator counts in memory.
CREATE TABLE misses (
    turn     INTEGER PRIMARY KEY, -- the one that was asked for last has the highest
    project  TEXT NOT NULL,
    torch    TEXT NOT NULL,
    cuda     TEXT NOT NULL,
    python   TEXT NOT NULL,
    os       TEXT NOT NULL,
    gpu      TEXT,                -- a compute capability
    driver   TEXT,
    glibc    TEXT,
    version  TEXT,                -- a specifier
    variant  TEXT,
    count    INTEGER NOT NULL,
    asked_at INTEGER NOT NULL     -- to the hour
) STRICT;
