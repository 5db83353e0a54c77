-- Who may join or change the farm. A token itself is never stored.
CREATE TABLE tokens (
    name       TEXT PRIMARY KEY,
    role       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    pool       TEXT, -- the pool that made it, for the one worker of the same name
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE workers (
    name        TEXT PRIMARY KEY,
    offer       TEXT NOT NULL, -- JSON: WyOffer
    connected   INTEGER NOT NULL,
    seen_at     INTEGER NOT NULL,
    drained     INTEGER NOT NULL DEFAULT 0,
    quarantined TEXT           -- why
) STRICT;

-- What a stage of a project took when it last passed.
CREATE TABLE measures (
    project TEXT NOT NULL,
    stage   TEXT NOT NULL,
    kind    TEXT NOT NULL,    -- the cell's OS and CUDA
    warm    INTEGER NOT NULL, -- another cell of its family had been built first
    seconds INTEGER NOT NULL,
    memory  INTEGER NOT NULL, -- the peak, for each compile job
    PRIMARY KEY (project, stage, kind, warm)
) STRICT;

CREATE INDEX running_attempts ON attempts (worker) WHERE outcome = 'running';
