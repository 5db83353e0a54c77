-- One build may serve several cells.
ALTER TABLE cells ADD COLUMN share_key TEXT; -- the hash of all that decides the build, but for its torch and Python
ALTER TABLE cells ADD COLUMN reach TEXT;     -- JSON: WyReach, of its raw wheel
ALTER TABLE cells ADD COLUMN built_for TEXT; -- JSON: WyTarget, if its raw wheel is another cell's
CREATE INDEX cells_by_share_key ON cells (share_key);
CREATE INDEX cells_by_build ON cells (built_by);

-- And one wheel several Pythons. wheels.evidence is that of its latest test.
CREATE TABLE tests (
    wheel    INTEGER NOT NULL REFERENCES wheels ON DELETE CASCADE,
    python   TEXT NOT NULL,
    evidence TEXT NOT NULL, -- JSON: WyEvidence
    PRIMARY KEY (wheel, python)
) STRICT;

CREATE INDEX sibling_wheels ON wheels (project, version, channel, json_extract(target, '$.variant'));
