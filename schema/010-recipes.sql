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
