-- The programs of formats 2 and 3 made less than 002-farm.sql does. This adds the rest to a
-- database that lacks it, before its next migration. Those programs never wrote to `measures`.
CREATE VIEW worker_states AS
SELECT *, CASE WHEN NOT connected THEN 'away'
               WHEN quarantined IS NOT NULL THEN 'quarantined'
               WHEN drained THEN 'drained'
               WHEN EXISTS (SELECT 1 FROM attempts WHERE worker = name AND outcome = 'running')
                   THEN 'busy'
               ELSE 'idle' END AS state
FROM workers;

DROP TABLE measures;
CREATE TABLE measures (
    project TEXT NOT NULL,
    stage   TEXT NOT NULL,
    os      TEXT NOT NULL,
    cuda    TEXT NOT NULL,
    warm    INTEGER NOT NULL,
    seconds INTEGER NOT NULL,
    memory  INTEGER NOT NULL,
    PRIMARY KEY (project, stage, os, cuda, warm)
) STRICT;

ALTER TABLE releases ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;
