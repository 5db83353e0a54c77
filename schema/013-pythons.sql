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
