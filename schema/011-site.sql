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
