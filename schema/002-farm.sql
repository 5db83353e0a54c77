-- Who may join, change or read the farm. A token itself is never stored.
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

CREATE INDEX running_attempts ON attempts (worker) WHERE outcome = 'running';

CREATE VIEW worker_states AS
SELECT *, CASE WHEN NOT connected THEN 'away'
               WHEN quarantined IS NOT NULL THEN 'quarantined'
               WHEN drained THEN 'drained'
               WHEN EXISTS (SELECT 1 FROM attempts WHERE worker = name AND outcome = 'running')
                   THEN 'busy'
               ELSE 'idle' END AS state
FROM workers;

-- What a stage of a project took when it last passed.
CREATE TABLE measures (
    project TEXT NOT NULL,
    stage   TEXT NOT NULL,
    os      TEXT NOT NULL,
    cuda    TEXT NOT NULL,
    warm    INTEGER NOT NULL, -- another cell of its family had been built first
    seconds INTEGER NOT NULL,
    memory  INTEGER NOT NULL, -- the peak, for each compile job
    PRIMARY KEY (project, stage, os, cuda, warm)
) STRICT;

-- An expired release has lost its logs, its source and its raw wheels.
ALTER TABLE releases ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;

-- The others expire in the order of their ids, but never while they have work.
CREATE VIEW release_turns AS
SELECT id, iif(id IN (SELECT release FROM jobs WHERE open), 0x7fffffffffffffff, id) AS turn
FROM releases WHERE NOT expired;
