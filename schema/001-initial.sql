-- Columns whose comment says JSON hold the record of that name, as include/wheelyard declares it.
-- Times are milliseconds since 1970 in UTC. A sha256 names a file in the state folder's blobs/.

CREATE TABLE farm (id TEXT NOT NULL) STRICT;
INSERT INTO farm VALUES (lower(hex(randomblob(16))));

CREATE TABLE releases (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    project        TEXT NOT NULL,
    matrix         TEXT,             -- the file as it was submitted; NULL for an import's test
    source         TEXT NOT NULL,    -- JSON: WySourceSpec
    files          TEXT NOT NULL,    -- JSON: each path that the matrix names, to its sha256
    rebuild        INTEGER NOT NULL,
    attached       INTEGER NOT NULL, -- it ends with the `wheelyard build` that made it
    snapshot       TEXT,             -- sha256
    revision       TEXT,
    source_version TEXT,
    created_at     INTEGER NOT NULL
) STRICT;

CREATE TABLE cells (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    release   INTEGER NOT NULL REFERENCES releases,
    name      TEXT NOT NULL,
    target    TEXT NOT NULL, -- JSON: WyTarget
    recipe    TEXT NOT NULL, -- JSON: WyRecipe
    state     TEXT NOT NULL,
    stage     TEXT NOT NULL,
    fault     TEXT NOT NULL,
    reason    TEXT,
    notes     TEXT NOT NULL, -- JSON: strings
    build_key TEXT,          -- the hash of all that decides the raw wheel
    key       TEXT,          -- and of all that decides whether it is published
    raw       TEXT,          -- sha256
    raw_name  TEXT,
    profile   TEXT,
    built_by  INTEGER REFERENCES attempts,
    wheel     INTEGER REFERENCES wheels,
    reused    INTEGER NOT NULL,
    UNIQUE (release, name)
) STRICT;
CREATE INDEX cells_by_build_key ON cells (build_key);

CREATE TABLE jobs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    release INTEGER NOT NULL REFERENCES releases,
    cell    INTEGER REFERENCES cells, -- NULL for the release's snapshot
    demand  TEXT NOT NULL,            -- JSON: WyDemand
    open    INTEGER NOT NULL DEFAULT 1
) STRICT;
CREATE INDEX jobs_by_cell ON jobs (release, cell);
CREATE INDEX open_jobs ON jobs (id) WHERE open;

CREATE TABLE attempts (
    id          INTEGER PRIMARY KEY,
    job         INTEGER NOT NULL REFERENCES jobs,
    worker      TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    result      TEXT, -- JSON: WyResult, with a build's exact environment
    started_at  INTEGER NOT NULL,
    finished_at INTEGER
) STRICT;
CREATE INDEX attempts_by_job ON attempts (job);

CREATE TABLE logs (
    attempt INTEGER NOT NULL REFERENCES attempts,
    start   INTEGER NOT NULL,
    bytes   BLOB NOT NULL,
    PRIMARY KEY (attempt, start)
) STRICT;

-- The catalog. A wheel of our own has a row from the moment that its build number is reserved.
CREATE TABLE wheels (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project      TEXT NOT NULL,
    version      TEXT NOT NULL, -- without its local label
    build        INTEGER NOT NULL,
    tags         TEXT NOT NULL, -- "python-abi-platform", as in the file name
    torch_pin    TEXT NOT NULL,
    filename     TEXT,
    sha256       TEXT UNIQUE,
    size         INTEGER NOT NULL,
    metadata     TEXT,          -- the sha256 of its METADATA
    origin       TEXT,          -- the URL of one that was imported
    target       TEXT,          -- JSON: WyTarget
    channel      TEXT,
    stamp_key    TEXT,          -- the hash of all that the stamp was given
    audited      TEXT,          -- the sha256 that passed the audit
    smoked       TEXT,          -- the sha256 that passed the smoke test
    evidence     TEXT,          -- JSON: WyEvidence
    published_at INTEGER,
    yanked       TEXT,          -- the reason, which may be empty
    ruled_out    TEXT NOT NULL, -- JSON: marks of the atlas's profiles that it cannot load on
    UNIQUE (channel, filename),
    CONSTRAINT i1_only_what_passed_is_published
        CHECK (published_at IS NULL OR (sha256 IS NOT NULL AND audited IS sha256 AND smoked IS sha256))
) STRICT;
CREATE INDEX wheels_by_stamp_key ON wheels (stamp_key);
CREATE INDEX published_wheels ON wheels (channel, project) WHERE published_at IS NOT NULL;
CREATE INDEX wheels_by_version ON wheels (project, version);
CREATE INDEX offered_wheels ON wheels (project, tags, torch_pin, version)
    WHERE published_at IS NOT NULL OR origin IS NOT NULL;

CREATE TRIGGER i2_a_name_keeps_its_bytes BEFORE UPDATE ON wheels
WHEN old.sha256 IS NOT NULL AND (new.sha256 IS NOT old.sha256 OR new.filename IS NOT old.filename)
BEGIN
    SELECT RAISE(ABORT, 'a file name never changes its bytes');
END;

CREATE TABLE manifests (
    wheel    INTEGER PRIMARY KEY REFERENCES wheels,
    outline  TEXT NOT NULL, -- JSON: WyManifest, less its binaries
    manifest TEXT NOT NULL  -- JSON: WyManifest
) STRICT;
